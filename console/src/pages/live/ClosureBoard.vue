<!-- Whom a closed area concerns: who has been told, who has confirmed and who has left. -->
<script setup lang="ts">
import type { Alert, Fence } from "@api";
import { computed, ref } from "vue";
import { nameOf } from "@/airspace/words";
import { api, everyPage, ifMatch } from "@/api/client";
import { useNotifiedLoad } from "@/api/notifications";
import { formatClock } from "@/i18n/format";
import { term } from "@/i18n/terms";
import { can, governs } from "@/shell/session";
import LoadState from "@/ui/LoadState.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";

const props = defineProps<{ fence: Fence; reload: () => Promise<unknown> }>();

/** A device's newest notice says how it stands. */
async function read(after?: string) {
  const query = { fenceId: props.fence.id, type: "AREA_CLOSED" as const, after };
  const all = await everyPage((page) => api.GET("/api/v1/alerts", { params: { query: { ...query, ...page } } }));
  all.sort((a, b) => +!a.clearedAt - +!b.clearedAt || Date.parse(a.startedAt) - Date.parse(b.startedAt));
  return [...new Map(all.map((alert) => [alert.deviceId, alert])).values()].sort((a, b) => rank(a) - rank(b));
}
const rank = ({ clearedAt, cause, confirmation }: Alert) =>
  8 * +!!clearedAt + 2 * +(cause !== "inside") + 2 * +(cause === "plan_nearby") + +!!confirmation;
const { load } = useNotifiedLoad("alert", read, { everyMs: 10_000, pauseMs: 500 });

const count = (counts: (alert: Alert) => unknown) => load.data?.filter(counts).length ?? 0;
const tally = computed(() =>
  t.tally(
    count(() => true),
    count((alert) => alert.confirmation),
    count((alert) => alert.clearedAt),
  ),
);

const reopening = ref(false);
async function reopen(reason: string) {
  const { fence } = props;
  await api
    .POST("/api/v1/fences/{id}/retire", { params: { path: { id: fence.id }, header: ifMatch(fence) }, body: { reason } })
    .finally(props.reload);
  toast(t.reopened(nameOf(fence)));
}
</script>

<template>
  <section v-if="can('approver', 'dispatcher', 'auditor')" class="stack" :aria-label="t.board">
    <h3>{{ t.board }}</h3>
    <LoadState v-slot="{ data }" :load>
      <p role="status">{{ data.length ? tally : t.nobodyConcerned }}</p>
      <ul>
        <li v-for="{ deviceId, cause, severity, createdAt, confirmation, clearedAt, clearReason } in data" :key="deviceId">
          <p class="row">
            <RouterLink class="grow" :to="{ query: { device: deviceId } }">{{ deviceId }}</RouterLink>
            <StatusBadge v-if="clearedAt" tone="good"
              >{{ clearReason === "landed" ? t.landed : t.left }} {{ formatClock(clearedAt) }}</StatusBadge
            >
            <StatusBadge v-else :status="severity">{{ term("cause", cause ?? "") }}</StatusBadge>
          </p>
          <small class="row">
            <span class="grow">{{ t.told }} {{ formatClock(createdAt) }}</span>
            <span v-if="confirmation">{{ t.confirmedBy(confirmation.by, formatClock(confirmation.at)) }}</span>
            <StatusBadge v-else :tone="clearedAt ? 'neutral' : 'warning'">{{ t.unconfirmed }}</StatusBadge>
          </small>
        </li>
      </ul>
    </LoadState>
    <button v-if="governs('approver')" @click="reopening = true">{{ t.reopen }}</button>
    <ReasonDialog v-if="reopening" :title="`${t.reopen} · ${nameOf(fence)}`" :submit="t.reopen" :act="reopen" @close="reopening = false">
      <p>{{ t.reopenNote }}</p>
    </ReasonDialog>
  </section>
</template>

<style scoped>
section {
  gap: var(--space-2);
}
li {
  display: grid;
  gap: var(--space-1);
  padding: var(--space-2) 0;
  border-top: 1px solid var(--line);
}
</style>
