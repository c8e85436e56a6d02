<!-- What a fence would do, were it saved. -->
<script setup lang="ts">
import type { FenceEffects } from "@api";
import { formatDate, formatTime, formatWindow } from "@/i18n/format";
import StatusBadge from "@/ui/StatusBadge.vue";
import { t } from "./messages";

defineProps<{ effects: FenceEffects }>();

const marginMs = 5 * 60_000;

function replayOf({ deviceId, visits }: FenceEffects["caught"][number]) {
  const { from, to } = visits!.at(-1)!;
  return {
    path: "/replay",
    query: { device: deviceId, from: Date.parse(from) - marginMs, to: Date.parse(to) + marginMs, at: Date.parse(from) },
  };
}
</script>

<template>
  <section class="stack" :aria-label="t.effects">
    <h3>{{ t.effects }}</h3>
    <div class="note" :data-tone="effects.displaced.length ? 'warning' : 'good'">
      <strong>{{ t.displaces(effects.displaced.length) }}</strong>
      <ul>
        <li v-for="plan in effects.displaced" :key="plan.id">
          <RouterLink :to="{ path: '/plans', query: { plan: plan.id } }" target="_blank">{{ plan.id }}</RouterLink>
          · {{ plan.pilotId }} · {{ formatWindow(plan) }}
          <StatusBadge v-if="plan.status === 'active'" tone="danger">{{ t.inFlight }}</StatusBadge>
        </li>
      </ul>
    </div>
    <div class="note" :data-tone="effects.caughtTotal ? 'warning' : 'good'">
      <strong>{{ t.catches(effects.caughtTotal, formatDate(effects.from)) }}</strong>
      <ul>
        <li v-for="device in effects.caught" :key="device.deviceId">
          <RouterLink :to="replayOf(device)" target="_blank">{{ device.deviceId }}</RouterLink>
          · {{ t.caughtTimes(device.visits!.length, formatTime(device.visits!.at(-1)!.from)) }}
        </li>
      </ul>
      <p v-if="effects.caughtTotal > effects.caught.length">{{ t.firstListed(effects.caught.length) }}</p>
    </div>
  </section>
</template>

<style scoped>
section {
  gap: var(--space-2);
}
ul {
  max-height: 12rem;
  overflow-y: auto;
  color: var(--text);
}
</style>
