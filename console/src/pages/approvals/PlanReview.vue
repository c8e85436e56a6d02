<script setup lang="ts">
import type { Plan, Versioned } from "@api";
import { computed, ref } from "vue";
import CheckFindings from "@/airspace/CheckFindings.vue";
import { t as airspace } from "@/airspace/messages";
import PlanFacts from "@/airspace/PlanFacts.vue";
import { awaitsDecision } from "@/airspace/reads";
import SeriesDialog from "@/airspace/SeriesDialog.vue";
import StaleNote from "@/airspace/StaleNote.vue";
import { useGrounding } from "@/airspace/useGrounding";
import { describeConflict, keyOf } from "@/airspace/words";
import { api, ifMatch } from "@/api/client";
import { describeCode } from "@/i18n/problems";
import { session } from "@/shell/session";
import LoadState from "@/ui/LoadState.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";
import type { Review } from "./useReview";

const props = defineProps<{ plan: Plan; review: Review; devicePending: boolean }>();
const emit = defineEmits<{ decided: [] }>();

const ticked = ref<string[]>([]);
const asking = ref<{ to: "approve" | "reject"; advice?: string; restricted?: Versioned[]; series?: string }>();
const subject = computed(() => (props.plan.change ? t.changeTo(props.plan.id) : props.plan.id));
const conflicts = computed(() => props.review.check.data?.conflicts ?? []);
const waived = computed(() => conflicts.value.filter((conflict) => conflict.waivable && ticked.value.includes(keyOf(conflict))));
const grounding = useGrounding(() => props.plan.deviceId);
const own = computed(() => props.plan.pilotId === session.value?.caller.userId && !session.value?.tenant.selfApprove);
const barred = computed(() => props.review.stale || own.value);
const hindrance = computed(() => {
  if (own.value) return describeCode("own_plan");
  if (props.devicePending) return describeCode("device_pending");
  return waived.value.length < conflicts.value.length ? t.blocked : undefined;
});

const params = () => ({ path: { id: props.plan.id }, header: ifMatch(props.plan) });

// The check goes on behind the dialog, so the restricted fences are those that were on show when it opened.
const askToApprove = (series?: string) => (asking.value = { to: "approve", series, restricted: props.review.check.data?.restricted ?? [] });

async function approve(reason: string) {
  const body = { reason, waive: waived.value.map(keyOf), restricted: asking.value?.restricted };
  await api.POST("/api/v1/plans/{id}/approve", { params: params(), body }).catch(props.review.refused);
  toast((props.plan.change ? t.changeApproved : t.approved)(props.plan.id));
  emit("decided");
}

async function reject(reason: string) {
  const body = { reason: `${reason} ${asking.value?.advice ?? ""}`.trim() };
  await api.POST("/api/v1/plans/{id}/reject", { params: params(), body }).catch(props.review.refused);
  toast((props.plan.change ? t.changeRejected : t.rejected)(props.plan.id));
  emit("decided");
}
</script>

<template>
  <PlanFacts :plan />
  <template v-if="awaitsDecision(plan)">
    <LoadState v-slot="{ data }" :load="review.check">
      <CheckFindings v-if="data" :findings="data" :grounding>
        <template #conflict="{ conflict }">
          <label v-if="conflict.waivable" class="row waiver">
            <input v-model="ticked" type="checkbox" :value="keyOf(conflict)" />{{
              ["plan", "intent"].includes(conflict.kind) ? t.displace : t.waive
            }}
            <span class="unseen">{{ describeConflict(conflict) }}</span>
          </label>
          <span v-else>{{ t.outranked }}</span>
        </template>
        <template #suggestion="{ text }">
          <button type="button" class="small" :disabled="barred" @click="asking = { to: 'reject', advice: t.advice(text) }">
            {{ t.advise }}
          </button>
        </template>
      </CheckFindings>
    </LoadState>
  </template>
  <div v-if="review.stale || awaitsDecision(plan)" class="actions">
    <StaleNote v-if="review.stale" @renew="review.renew" />
    <small v-else-if="hindrance">{{ hindrance }}</small>
    <div class="pair">
      <button type="button" :disabled="barred" @click="asking = { to: 'reject' }">{{ t.reject }}</button>
      <button type="button" class="primary" :disabled="barred || !!hindrance || !review.check.data" @click="askToApprove()">
        {{ t.approve }}
      </button>
      <template v-if="plan.seriesId && plan.status === 'pending'">
        <button type="button" :disabled="barred" @click="asking = { to: 'reject', series: plan.seriesId }">
          {{ airspace.series.reject }}
        </button>
        <button type="button" :disabled="barred || devicePending || !review.check.data" @click="askToApprove(plan.seriesId)">
          {{ airspace.series.approve }}
        </button>
      </template>
    </div>
  </div>

  <SeriesDialog
    v-if="asking?.series"
    :id="asking.series"
    :verb="asking.to"
    :restricted="asking.restricted"
    @decided="emit('decided')"
    @close="asking = undefined"
  />
  <ReasonDialog
    v-else-if="asking?.to === 'approve'"
    :title="t.approveIt(subject)"
    :submit="t.approve"
    :act="approve"
    :required="waived.length > 0"
    @close="asking = undefined"
  >
    <div v-if="waived.length" class="note" data-tone="warning">
      <strong>{{ t.accepting }}</strong>
      <p v-for="conflict in waived" :key="keyOf(conflict)">{{ describeConflict(conflict) }}</p>
    </div>
  </ReasonDialog>
  <ReasonDialog
    v-else-if="asking"
    :title="t.rejectIt(subject)"
    :submit="t.reject"
    :act="reject"
    :required="!asking.advice"
    @close="asking = undefined"
  >
    <p v-if="asking.advice" class="note" data-tone="good">{{ asking.advice }}</p>
  </ReasonDialog>
</template>

<style scoped>
.waiver {
  min-height: calc(var(--control) - 6px);
  font-weight: 500;
}
</style>
