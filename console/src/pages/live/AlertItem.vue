<script setup lang="ts">
import type { Alert } from "@api";
import { Check, History } from "lucide-vue-next";
import { computed } from "vue";
import { needsAnswer } from "@/alerts/reads";
import { describeAnswer, particularsOf, type Names } from "@/alerts/words";
import { api } from "@/api/client";
import { useAction } from "@/api/useAction";
import { formatAgo, formatClock, formatInstant } from "@/i18n/format";
import { term } from "@/i18n/terms";
import { can } from "@/shell/session";
import ErrorNote from "@/ui/ErrorNote.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import { t } from "./messages";

const props = defineProps<{ alert: Alert; rules: Names }>();
defineEmits<{ acknowledge: []; dismiss: []; showArea: [] }>();

const confirm = useAction(() => api.POST("/api/v1/alerts/{id}/confirm", { params: { path: { id: props.alert.id } }, body: {} }));

const particulars = computed(() => {
  const { alert, rules } = props;
  return [...particularsOf(alert, rules), ...(alert.occurrences > 1 ? [t.fixes(alert.occurrences)] : [])].join(" · ");
});

const leadMs = 5 * 60_000;
const replay = computed(() => {
  const { deviceId, aircraftId, startedAt, clearedAt } = props.alert;
  const at = Date.parse(startedAt);
  return {
    path: "/replay",
    query: { device: aircraftId ? undefined : deviceId, from: at - leadMs, to: clearedAt && Date.parse(clearedAt) + leadMs, at },
  };
});
</script>

<template>
  <li>
    <div class="row">
      <span class="grow">{{ term("alertType", alert.type) }}</span>
      <StatusBadge v-if="alert.late" :title="t.lateHint">{{ t.late }}</StatusBadge>
      <small
        ><time :datetime="alert.startedAt" :title="formatInstant(alert.startedAt)">{{ formatAgo(alert.startedAt) }}</time></small
      >
      <RouterLink class="button small quiet" :to="replay" :aria-label="t.replay" :title="t.replay"><History /></RouterLink>
    </div>
    <small v-if="particulars">{{ particulars }}</small>
    <small v-if="alert.acknowledgement">{{ describeAnswer(alert.acknowledgement) }}</small>
    <small v-if="alert.confirmation">{{ t.confirmedBy(alert.confirmation.by, formatClock(alert.confirmation.at)) }}</small>
    <div v-if="alert.type === 'AREA_CLOSED' && !alert.clearedAt" class="row">
      <button class="small" @click="$emit('showArea')">{{ t.showArea }}</button>
      <button v-if="can('pilot') && !alert.confirmation" class="small primary" :disabled="confirm.busy" @click="confirm.run()">
        <Check />{{ t.confirm }}
      </button>
    </div>
    <ErrorNote :error="confirm.error" />
    <div class="row">
      <StatusBadge v-if="alert.status !== 'open'" :status="alert.status" />
      <StatusBadge v-else :status="alert.severity" />
      <span v-if="can('dispatcher')" class="row end answers">
        <button v-if="needsAnswer(alert)" class="small" @click="$emit('acknowledge')"><Check />{{ t.acknowledge }}</button>
        <button class="small quiet" @click="$emit('dismiss')">{{ t.dismiss }}</button>
      </span>
    </div>
  </li>
</template>

<style scoped>
li {
  display: grid;
  gap: var(--space-1);
  padding: var(--space-2) 0;
  border-top: 1px solid var(--line);
  overflow-wrap: anywhere;
}
.grow {
  font-weight: 500;
}
a {
  margin: -4px -10px -4px -4px;
}
.answers {
  gap: 2px;
  margin-left: auto;
}
</style>
