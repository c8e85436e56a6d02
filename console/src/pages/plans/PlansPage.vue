<script setup lang="ts">
import type { Plan } from "@api";
import { Plus, Route } from "lucide-vue-next";
import MapDesk from "@/airspace/MapDesk.vue";
import PlanList from "@/airspace/PlanList.vue";
import PlanStage from "@/airspace/PlanStage.vue";
import { awaitsDecision, byStart, listFences, listPlans, readPlan } from "@/airspace/reads";
import { useChoice } from "@/airspace/useChoice";
import { api, body } from "@/api/client";
import { serverTime } from "@/api/clock";
import { useLoad } from "@/api/useLoad";
import { common } from "@/i18n/common";
import { can } from "@/shell/session";
import EmptyState from "@/ui/EmptyState.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import LoadState from "@/ui/LoadState.vue";
import SegmentSwitch from "@/ui/SegmentSwitch.vue";
import { useQuery } from "@/ui/useQuery";
import { t } from "./messages";
import PlanDetails from "./PlanDetails.vue";

const pastMs = 30 * 86_400_000;
const chosen = useChoice("plan");
const period = useQuery("period", "current", ["current", "past"]);

const isOver = ({ status }: Plan) => !["pending", "approved", "active"].includes(status);

async function readList() {
  if (period.value === "past") {
    const recent = await listPlans({ from: String(serverTime() - pastMs) });
    return recent.filter(isOver).sort((a, b) => byStart(b, a));
  }
  // One whose time has not passed stays in view after a rejection, so that its pilot sees it.
  const lists = await Promise.all([listPlans({ status: "active" }), listPlans({ from: String(serverTime()) })]);
  const open = lists.flat().filter(({ status }) => status !== "completed" && status !== "cancelled");
  return [...new Map(open.map((plan) => [plan.id, plan])).values()].sort((a, b) => +isOver(a) - +isOver(b) || byStart(a, b));
}

async function readChosen() {
  if (!chosen.value) return undefined;
  const plan = await readPlan(chosen.value);
  const checked = (awaitsDecision(plan) || plan.status === "approved") && can("pilot", "approver", "dispatcher");
  const verdict = checked ? await body(api.GET("/api/v1/plans/{id}/preflight", { params: { path: { id: plan.id } } })) : undefined;
  return { plan, verdict };
}

const plans = useLoad(readList, { key: () => period.value, everyMs: 15_000 });
const details = useLoad(readChosen, { key: () => chosen.value, everyMs: 5000 });
const fences = useLoad(listFences, { everyMs: 60_000 });
const reload = () => Promise.all([plans.reload(), details.reload()]);
</script>

<template>
  <MapDesk :title="chosen" @close="chosen = undefined">
    <template #list>
      <div class="stack tools">
        <RouterLink v-if="can('pilot')" class="button primary" to="/plans/edit"><Plus />{{ t.newPlan }}</RouterLink>
        <SegmentSwitch
          v-model="period"
          :label="common.status"
          :options="[
            { value: 'current', text: t.current },
            { value: 'past', text: t.past },
          ]"
        />
      </div>
      <LoadState v-slot="{ data }" :load="plans">
        <PlanList :label="t.title" :plans="data" :chosen with-status>
          <EmptyState :icon="Route" :title="t.none">{{ t.noneHint }}</EmptyState>
        </PlanList>
        <ErrorNote :error="fences.error" />
      </LoadState>
    </template>
    <PlanStage
      :plans="plans.data ?? []"
      :fences="fences.data ?? []"
      :plan="details.data?.plan"
      :conflicts="details.data?.verdict?.conflicts"
    />
    <template #panel>
      <LoadState v-slot="{ data }" :load="details">
        <PlanDetails v-if="data" :plan="data.plan" :verdict="data.verdict" :reload />
      </LoadState>
    </template>
  </MapDesk>
</template>

<style scoped>
.tools {
  gap: var(--space-2);
  padding: var(--space-3) var(--space-3) var(--space-2);
}
</style>
