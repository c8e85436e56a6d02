<script setup lang="ts">
import type { Alert } from "@api";
import { LocateFixed, ShieldCheck, ShieldQuestion } from "lucide-vue-next";
import { computed, ref, shallowRef } from "vue";
import { needsAnswer } from "@/alerts/reads";
import { aircraftOf, markerOf, titleOf, useRuleNames } from "@/alerts/words";
import { api } from "@/api/client";
import type { Load } from "@/api/useLoad";
import { common } from "@/i18n/common";
import { term } from "@/i18n/terms";
import EmptyState from "@/ui/EmptyState.vue";
import LoadState from "@/ui/LoadState.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { toneOf } from "@/ui/tones";
import { useQuery } from "@/ui/useQuery";
import AlertItem from "./AlertItem.vue";
import { t } from "./messages";
import type { Subject } from "./subject";

const props = defineProps<{
  alerts: Load<{ items: Alert[]; more: boolean }>;
  /** Whether the list is known to be what the server has. */
  current: boolean;
  selected?: string;
  listOlder?: () => void;
}>();
defineEmits<{ locate: [subject: Subject] }>();

const devicesAtOnce = 40;
const shown = ref(devicesAtOnce);
const severity = useQuery("severity", undefined, ["critical", "warning"] as const);
/** The dialog names its alert, so that a click which lands on another as the list moves answers nothing. */
const answering = shallowRef<{ verb: "acknowledge" | "dismiss"; alert: Alert }>();

const ofSeverity = (wanted?: Alert["severity"]) => props.alerts.data?.items.filter((alert) => !wanted || alert.severity === wanted) ?? [];
const rules = useRuleNames(() => props.alerts.data?.items);

/** What goes on comes before what is over, then critical before warning, unanswered before answered, and live before late. */
const rank = (alert: Alert) =>
  8 * +(alert.status === "cleared") + 4 * +(alert.severity !== "critical") + 2 * +!needsAnswer(alert) + +alert.late;

const groups = computed(() => {
  const sorted = ofSeverity(severity.value).sort((a, b) => rank(a) - rank(b) || Date.parse(b.startedAt) - Date.parse(a.startedAt));
  return [...Map.groupBy(sorted, markerOf)];
});

const subjectOf = (alert: Alert): Subject => ({ kind: alert.aircraftId ? "aircraft" : "device", id: aircraftOf(alert) });

// The stream tells of the outcome, as it does to every other desk.
function answer(reason: string) {
  const { verb, alert } = answering.value!;
  return api.POST(`/api/v1/alerts/{id}/${verb}`, { params: { path: { id: alert.id } }, body: { reason } });
}
</script>

<template>
  <aside :aria-label="t.alerts">
    <header class="row">
      <h2 class="grow">{{ t.alerts }}</h2>
      <div class="row filter" role="group" :aria-label="t.severity">
        <button
          v-for="choice in [undefined, 'critical', 'warning'] as const"
          :key="String(choice)"
          class="small"
          :aria-pressed="severity === choice"
          :data-tone="toneOf(choice ?? '')"
          @click="severity = choice"
        >
          {{ choice ? term("status", choice) : t.all }} <b>{{ ofSeverity(choice).length }}</b>
        </button>
      </div>
    </header>
    <div class="list">
      <LoadState v-slot="{ data }" :load="alerts">
        <EmptyState v-if="!groups.length && !current" :icon="ShieldQuestion" :title="t.alertsUnknown">{{ t.alertsUnknownHint }}</EmptyState>
        <EmptyState v-else-if="!groups.length" :icon="ShieldCheck" :title="data.items.length ? common.nothing : t.noAlerts">{{
          t.noAlertsHint
        }}</EmptyState>
        <section
          v-for="[marker, items] in groups.slice(0, shown)"
          :key="marker"
          :aria-label="aircraftOf(items[0]!)"
          :aria-current="marker === selected"
          :data-tone="items[0]!.status === 'cleared' ? 'neutral' : toneOf(items[0]!.severity)"
        >
          <h3>
            <button class="link" @click="$emit('locate', subjectOf(items[0]!))">{{ aircraftOf(items[0]!) }}<LocateFixed /></button>
          </h3>
          <ul>
            <AlertItem
              v-for="alert in items"
              :key="alert.id"
              :alert
              :rules
              @acknowledge="answering = { verb: 'acknowledge', alert }"
              @show-area="$emit('locate', { kind: 'fence', id: alert.fenceId! })"
              @dismiss="answering = { verb: 'dismiss', alert }"
            />
          </ul>
        </section>
        <button v-if="groups.length > shown" @click="shown += devicesAtOnce">{{ common.showMore(groups.length - shown) }}</button>
        <p v-if="data.more" class="note" data-tone="warning">
          {{ t.moreAlerts }} <button v-if="listOlder" class="link" @click="listOlder">{{ t.listOlder }}</button>
        </p>
      </LoadState>
    </div>
    <ReasonDialog
      v-if="answering"
      :title="`${t[answering.verb]} ${titleOf(answering.alert)}`"
      :submit="t[answering.verb]"
      :act="answer"
      @close="answering = undefined"
    >
      <p class="muted">{{ t.reasonShared }}</p>
    </ReasonDialog>
  </aside>
</template>

<style scoped>
aside {
  display: grid;
  grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
  background: var(--page);
}
header {
  padding: var(--space-2) var(--space-3);
  border-bottom: 1px solid var(--line);
  background: var(--surface);
}
.filter {
  gap: 2px;
}
.filter button {
  padding: 0 var(--space-2);
}
.filter [aria-pressed="false"] {
  border-color: transparent;
}
b {
  color: var(--tone);
}
.list {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr));
  align-content: start;
  align-items: start;
  gap: var(--space-2);
  padding: var(--space-2);
  overflow-y: auto;
}
.list > :not(section) {
  grid-column: 1 / -1;
}
section {
  padding: 0 var(--space-3);
  border: 1px solid var(--line);
  border-left: 4px solid var(--tone);
  border-radius: var(--radius);
  background: var(--surface);
}
section[aria-current="true"] {
  outline: 2px solid var(--accent);
}
h3 button {
  justify-content: space-between;
  width: 100%;
  min-height: var(--control);
  color: var(--text);
  font-weight: 600;
}
h3 svg {
  color: var(--muted);
}
</style>
