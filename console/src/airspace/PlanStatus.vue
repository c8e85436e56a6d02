<script setup lang="ts">
import type { Plan } from "@api";
import StatusBadge from "@/ui/StatusBadge.vue";
import { t } from "./messages";

defineProps<{ plan: Plan }>();
</script>

<template>
  <StatusBadge v-if="plan.emergency && plan.status === 'active'" tone="danger">{{ t.emergency }}</StatusBadge>
  <StatusBadge v-else-if="plan.setback && plan.status === 'active'" tone="danger">{{ t.airspaceLost }}</StatusBadge>
  <StatusBadge v-else-if="plan.setback && plan.status === 'pending'" tone="danger">{{ t.approvalLost }}</StatusBadge>
  <StatusBadge v-else-if="plan.change" tone="warning">{{ t.changePending }}</StatusBadge>
  <StatusBadge v-else :status="plan.status" />
</template>
