<script setup lang="ts">
import type { Plan } from "@api";
import { computed } from "vue";
import { common } from "@/i18n/common";
import { formatWindow } from "@/i18n/format";
import StatusBadge from "@/ui/StatusBadge.vue";
import ChoiceList from "./ChoiceList.vue";
import PlanStatus from "./PlanStatus.vue";
import { t } from "./messages";

const props = defineProps<{ label: string; plans: Plan[]; chosen?: string; withStatus?: boolean }>();

/** The days of a series that stand alike are one line, until one of them is chosen. */
const lines = computed(() => {
  const open = props.plans.find(({ id }) => id === props.chosen)?.seriesId;
  const folds = ({ seriesId, setback, amended, change }: Plan) => seriesId && seriesId !== open && !setback && !amended && !change;
  const groups = Map.groupBy(props.plans, (plan) => (folds(plan) ? `${plan.seriesId} ${plan.status}` : plan.id));
  return [...groups.values()].map((days) => ({ ...days[0]!, days: days.length }));
});
</script>

<template>
  <ChoiceList
    name="plan"
    :label
    :items="lines"
    :chosen
    :text-of="(plan) => `${plan.id} ${plan.deviceId} ${plan.pilotId} ${plan.purpose ?? ''}`"
  >
    <template #default="{ item }">
      <span class="row">
        <strong class="grow">{{ item.days > 1 ? item.seriesId : item.id }}</strong>
        <StatusBadge v-if="item.days > 1">{{ t.days(item.days) }}</StatusBadge>
        <StatusBadge v-if="item.priority" tone="accent">{{ t.priority }} {{ item.priority }}</StatusBadge>
        <PlanStatus v-if="withStatus || item.change" :plan="item" />
        <StatusBadge v-else-if="item.amended" tone="warning">{{ t.amended }}</StatusBadge>
      </span>
      <span>{{ formatWindow(item) }}</span>
      <small class="row"
        ><span>{{ common.device }} {{ item.deviceId }}</span
        ><span>{{ t.pilot }} {{ item.pilotId }}</span></small
      >
    </template>
    <template #empty><slot /></template>
  </ChoiceList>
</template>

<style scoped>
small.row {
  gap: 0 var(--space-3);
}
</style>
