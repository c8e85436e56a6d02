<script setup lang="ts">
import { CheckCheck } from "lucide-vue-next";
import { useRoute, useRouter } from "vue-router";
import MapDesk from "@/airspace/MapDesk.vue";
import PlanList from "@/airspace/PlanList.vue";
import PlanStage from "@/airspace/PlanStage.vue";
import { awaitsDecision, byStart, listDevices, listFences, listPlans } from "@/airspace/reads";
import { useChoice } from "@/airspace/useChoice";
import { useLoad } from "@/api/useLoad";
import EmptyState from "@/ui/EmptyState.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import LoadState from "@/ui/LoadState.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import { t } from "./messages";
import PendingDevices from "./PendingDevices.vue";
import PlanReview from "./PlanReview.vue";
import { useReview } from "./useReview";

const [route, router] = [useRoute(), useRouter()];
const chosen = useChoice("plan");
const queue = useLoad(readQueue, { everyMs: 5000 });
const devices = useLoad(() => listDevices("pending"), { everyMs: 15_000 });
const fences = useLoad(listFences, { everyMs: 60_000 });
const review = useReview(() => chosen.value);

/** A flight in the air that asks for a change comes first. */
async function readQueue() {
  const lists = await Promise.all([listPlans({ status: "active" }), listPlans({ status: "pending" })]);
  return lists.flatMap((plans) => plans.filter(awaitsDecision).sort(byStart));
}

async function goOn() {
  await router.push({ query: { ...route.query, plan: undefined } });
  await queue.reload();
  if (!chosen.value) await router.replace({ query: { ...route.query, plan: queue.data?.[0]?.id } });
}
</script>

<template>
  <MapDesk :title="chosen" @close="chosen = undefined">
    <template #list>
      <h2 v-if="devices.data?.length" class="row">
        {{ t.devices }}<StatusBadge tone="warning">{{ devices.data.length }}</StatusBadge>
      </h2>
      <PendingDevices :devices="devices.data ?? []" @changed="devices.reload" />
      <h2 class="row">
        {{ t.plans }}<StatusBadge v-if="queue.data?.length" tone="warning">{{ queue.data.length }}</StatusBadge>
      </h2>
      <LoadState v-slot="{ data }" :load="queue">
        <PlanList :label="t.plans" :plans="data" :chosen>
          <EmptyState :icon="CheckCheck" :title="t.noPlans">{{ t.noPlansHint }}</EmptyState>
        </PlanList>
        <ErrorNote :error="fences.error ?? devices.error" />
      </LoadState>
    </template>
    <PlanStage
      :plans="queue.data ?? []"
      :fences="fences.data ?? []"
      :plan="review.plan"
      :conflicts="review.check.data?.conflicts"
      :suggestions="review.check.data?.suggestions"
    />
    <template #panel>
      <LoadState :load="review.latest">
        <PlanReview
          v-if="review.plan"
          :key="`${review.plan.id} ${review.plan.version}`"
          :plan="review.plan"
          :review
          :device-pending="!!devices.data?.some(({ id }) => id === review.plan?.deviceId)"
          @decided="goOn"
        />
      </LoadState>
    </template>
  </MapDesk>
</template>

<style scoped>
h2 {
  padding: var(--space-4) var(--space-3) var(--space-3);
}
</style>
