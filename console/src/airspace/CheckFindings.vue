<!-- The answer of an airspace check. The slots add what the user can do about a conflict or a suggestion. -->
<script setup lang="ts">
import type { Conflict, Suggestion } from "@api";
import { CircleCheck, OctagonAlert, TriangleAlert } from "lucide-vue-next";
import { formatLatitude, formatLongitude, formatNumber, formatWindow } from "@/i18n/format";
import { t } from "./messages";
import type { Grounding } from "./useGrounding";
import { describeConflict, describeSuggestion, describeWarning, fenceOf, formatBand, keyOf } from "./words";

defineProps<{ findings: { conflicts: Conflict[]; warnings: string[]; suggestions?: Suggestion[] }; grounding: Grounding }>();
</script>

<template>
  <section class="findings" :aria-label="t.check">
    <h3>{{ t.check }}</h3>
    <p v-if="grounding" class="note" data-tone="danger"><OctagonAlert />{{ t.grounded[grounding] }}</p>
    <p v-else-if="grounding === false && !findings.conflicts.length" class="note" data-tone="good"><CircleCheck />{{ t.clear }}</p>
    <div v-for="conflict in findings.conflicts" :key="keyOf(conflict)" class="note" data-tone="danger">
      <OctagonAlert />
      <div class="lines grow">
        <strong>{{ describeConflict(conflict) }}</strong>
        <span>{{ formatWindow(conflict) }}</span>
        <span v-if="conflict.place && (conflict.kind === 'terrain' || conflict.kind === 'ceiling')">
          {{ t.atPlace(`${formatLatitude(conflict.place[1]!)} ${formatLongitude(conflict.place[0]!)}`) }}
        </span>
        <span v-if="conflict.ceiling">{{ formatBand(conflict) }}</span>
        <span v-if="fenceOf(conflict)?.marginM">{{ t.withMargin(formatNumber(fenceOf(conflict)?.marginM, " m", 1)) }}</span>
        <span v-if="conflict.heightsUncertain">{{ t.heightsUncertain }}</span>
        <slot name="conflict" :conflict />
      </div>
    </div>
    <p v-for="warning in findings.warnings" :key="warning" class="note" data-tone="warning">
      <TriangleAlert />{{ describeWarning(warning) }}
    </p>
    <h3 v-if="findings.suggestions?.length">{{ t.suggestions }}</h3>
    <div v-for="suggestion in findings.suggestions" :key="suggestion.kind" class="note row" data-tone="good">
      <span class="grow">{{ describeSuggestion(suggestion) }}</span>
      <slot name="suggestion" :suggestion :text="describeSuggestion(suggestion)" />
    </div>
  </section>
</template>

<style scoped>
.findings {
  display: grid;
  gap: var(--space-2);
}
.note {
  display: flex;
  gap: var(--space-2);
}
.note > svg {
  margin-top: 2px;
}
.lines {
  display: grid;
  gap: 2px;
  color: var(--text);
}
.lines strong {
  color: var(--tone);
}
</style>
