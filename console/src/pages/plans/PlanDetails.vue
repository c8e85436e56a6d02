<script setup lang="ts">
import type { Plan, Verdict } from "@api";
import { computed, ref } from "vue";
import CheckFindings from "@/airspace/CheckFindings.vue";
import { t as airspace } from "@/airspace/messages";
import PlanFacts from "@/airspace/PlanFacts.vue";
import SeriesDialog from "@/airspace/SeriesDialog.vue";
import { useGrounding } from "@/airspace/useGrounding";
import { api, body, ifMatch } from "@/api/client";
import { now } from "@/api/clock";
import { useAction } from "@/api/useAction";
import { describeCode } from "@/i18n/problems";
import { term } from "@/i18n/terms";
import { can, session } from "@/shell/session";
import ErrorNote from "@/ui/ErrorNote.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";

type Step = keyof typeof t.steps;

const props = defineProps<{ plan: Plan; verdict?: Verdict; reload: () => Promise<unknown> }>();

const flies = computed(() => can("admin") || (can("pilot") && props.plan.pilotId === session.value?.caller.userId));
const grounding = useGrounding(() => props.plan.deviceId);
const waiting = computed(() => props.plan.status === "pending" || props.plan.status === "approved");
const stop = computed(() => (waiting.value ? "cancel" : props.plan.status === "active" ? "abort" : undefined));
const reasons = computed(() => new Set(props.verdict?.reasons.map(({ code }) => describeCode(code))));
/** The step that is being asked about, of the plan as it then was. */
const asking = ref<{ step: Step; plan: Plan }>();

async function take(step: Step, plan: Plan, reason?: string) {
  const params = { path: { id: plan.id }, header: ifMatch(plan) };
  const { status } = await body(api.POST(`/api/v1/plans/{id}/${step}`, { params, body: { reason } })).finally(props.reload);
  toast(t.now(plan.id, term("status", status)));
}
const start = useAction(() => take("start", props.plan));

const [declaring, cancellingSeries] = [ref(false), ref(false)];
const earliestStartMs = 15 * 60_000;
// A pilot may have taken off without saying so.
const mayBeAloft = computed(() => {
  const { status, start } = props.plan;
  return status === "active" || (status === "approved" && Date.parse(start) - earliestStartMs <= now.value);
});

// It holds for any version of the plan, so that no other change can delay it.
async function declare(reason: string) {
  await api.POST("/api/v1/plans/{id}/emergency", { params: { path: { id: props.plan.id } }, body: { reason } }).finally(props.reload);
  toast(t.declared(props.plan.id), "warning");
}
</script>

<template>
  <PlanFacts :plan />
  <template v-if="verdict">
    <div v-if="plan.status === 'approved'" class="note" :data-tone="verdict.go ? 'good' : 'warning'" role="status">
      <strong>{{ verdict.go ? t.go : t.noGo }}</strong>
      <p v-for="reason in reasons" :key="reason">{{ reason }}</p>
    </div>
    <CheckFindings :findings="verdict" :grounding />
  </template>
  <div v-if="flies || (stop && can('approver'))" class="actions">
    <ErrorNote :error="start.error" />
    <button v-if="mayBeAloft" type="button" class="danger" @click="declaring = true">{{ t.declare }}</button>
    <div class="row end">
      <button v-if="waiting && plan.seriesId" type="button" @click="cancellingSeries = true">{{ airspace.series.cancel }}</button>
      <button v-if="stop" type="button" @click="asking = { step: stop, plan }">{{ t.steps[stop] }}</button>
      <template v-if="flies">
        <RouterLink v-if="stop" class="button" :to="{ path: '/plans/edit', query: { plan: plan.id } }">{{
          waiting ? t.amend : t.change
        }}</RouterLink>
        <RouterLink v-if="!stop" class="button" :to="{ path: '/plans/edit', query: { like: plan.id } }">{{ t.again }}</RouterLink>
        <button v-if="plan.status === 'approved'" class="primary" :disabled="start.busy || !verdict?.go" @click="start.run()">
          {{ t.steps.start }}
        </button>
        <button v-if="plan.status === 'active'" class="primary" @click="asking = { step: 'complete', plan }">
          {{ t.steps.complete }}
        </button>
      </template>
    </div>
  </div>
  <ReasonDialog v-if="declaring" :title="`${t.declare} · ${plan.id}`" :submit="t.declare" :act="declare" danger @close="declaring = false">
    <p>{{ t.declareNote }}</p>
  </ReasonDialog>
  <SeriesDialog v-if="cancellingSeries" :id="plan.seriesId!" verb="cancel" @decided="reload" @close="cancellingSeries = false" />
  <ReasonDialog
    v-if="asking"
    :title="`${t.steps[asking.step]} · ${plan.id}`"
    :submit="t.steps[asking.step]"
    :act="(reason) => take(asking!.step, asking!.plan, reason)"
    @close="asking = undefined"
  >
    <p v-if="asking.step === 'complete'">{{ t.completeNote }}</p>
  </ReasonDialog>
</template>
