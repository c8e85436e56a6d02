<script setup lang="ts">
import type { TripSummary } from "@api";
import { computed } from "vue";
import { common } from "@/i18n/common";
import { dateAt } from "@/i18n/days";
import { formatDuration } from "@/i18n/duration";
import { formatNumber, formatTime } from "@/i18n/format";
import { words } from "@/i18n/register";
import { term } from "@/i18n/terms";
import type { Column } from "@/ui/DataTable.vue";
import FormField from "@/ui/FormField.vue";
import { useQuery } from "@/ui/useQuery";
import ColumnChart from "./ColumnChart.vue";
import { t } from "./messages";
import { byDay, durations, formatKm, numbers, sum, type Scope } from "./report";
import ReportFrame from "./ReportFrame.vue";

defineProps<{ scope: Scope }>();
const kind = useQuery("kind", undefined, Object.keys(t.kinds));

const height = ({ topHeightM, heightRef = "" }: TripSummary) => formatNumber(topHeightM, ` m ${term("datum", heightRef)}`);
function withinPlan({ withinPlanPercent, notCheckedPercent }: TripSummary) {
  const within = formatNumber(withinPlanPercent, "%");
  if (!notCheckedPercent) return within;
  const unchecked = notCheckedPercent >= 100 ? t.notChecked : t.partNotChecked(formatNumber(notCheckedPercent, "%", 1));
  return withinPlanPercent === undefined ? unchecked : `${within} · ${unchecked}`;
}
const columns = computed((): Column<TripSummary>[] => [
  { key: "start", label: t.start, value: (trip) => Date.parse(trip.start), text: (trip) => formatTime(trip.start) },
  { key: "device", label: common.device, value: (trip) => trip.deviceId },
  { key: "kind", label: words.type, value: (trip) => t.kinds[trip.kind] },
  { key: "plan", label: t.plan, value: (trip) => trip.planId },
  { key: "pilot", label: t.pilot, value: (trip) => trip.pilotId },
  { key: "driver", label: t.driver, value: (trip) => (trip.kind === "trip" ? trip.driverId : undefined) },
  { ...numbers<TripSummary>("withinPlanPercent", t.withinPlan), text: withinPlan },
  durations("durationS", t.duration),
  numbers("distanceM", t.distance, formatKm),
  numbers("topSpeed", t.topSpeed, (speed) => formatNumber(speed, " m/s", 1)),
  { ...numbers<TripSummary>("topHeightM", t.topHeight), text: height },
  numbers("stops", t.stops),
]);
const figures = (trips: TripSummary[]) => [
  [t.names.trips, formatNumber(trips.length)],
  [t.duration, formatDuration(sum(trips, (trip) => trip.durationS))],
  [t.distance, formatKm(sum(trips, (trip) => trip.distanceM))],
];
</script>

<template>
  <ReportFrame
    name="trips"
    :scope
    :query="{ kind }"
    :columns
    :figures
    :date-of="(trip) => trip.start"
    :row-key="(trip) => trip.start + trip.deviceId"
  >
    <template #filters>
      <slot />
      <FormField v-slot="field" :label="words.type">
        <select v-bind="field" v-model="kind">
          <option :value="undefined">{{ words.all }}</option>
          <option v-for="(name, value) in t.kinds" :key="value" :value>{{ name }}</option>
        </select>
      </FormField>
    </template>
    <template #chart="{ rows }">
      <ColumnChart
        :title="t.tripsByDay"
        :bars="
          byDay(
            scope.period,
            rows,
            (trip) => dateAt(trip.start),
            () => 1,
          )
        "
      />
    </template>
  </ReportFrame>
</template>
