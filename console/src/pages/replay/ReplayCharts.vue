<!-- One device's readings, or how busy the whole airspace was. -->
<script setup lang="ts">
import type { TrackPoint } from "@api";
import { computed } from "vue";
import type { History } from "@/api/history";
import { isForeign } from "@/api/values";
import { formatNumber } from "@/i18n/format";
import { term } from "@/i18n/terms";
import TimeChart from "@/ui/TimeChart.vue";
import { t } from "./messages";
import { countUntil, reportingAt } from "./motion";
import { spanOf, type Clock, type Reading, type Recording } from "./recording";

const props = defineProps<{ recording: Recording; fix?: TrackPoint; clock: Clock; time: number }>();
defineEmits<{ seek: [time: number] }>();

const samples = 200;

function ofDevice(readings: Record<Reading, History>) {
  return (
    [
      ["alt", t.height, " m"],
      ["speed", t.speed, " m/s"],
      ["battery", t.battery, "%"],
    ] as const
  ).map(([field, label, unit]) => {
    const { times, buckets } = readings[field];
    return { field, label, unit, times, series: [{ label, values: buckets.map(({ mean }) => mean!) }] };
  });
}

function ofAirspace(recording: Recording) {
  const [from, to] = spanOf(recording, "actual");
  const times = [...new Set(Array.from({ length: samples + 1 }, (_, i) => Math.round(from + ((to - from) * i) / samples)))];
  const values = reportingAt(
    [...recording.tracks].flatMap(([id, fixes]) => (isForeign(id) ? [] : [fixes])),
    times,
    recording.stepMs,
  );
  return [{ field: undefined, label: t.reporting, unit: "", times, series: [{ label: t.reporting, values }] }];
}

/** The flight and the ground under it, both above sea level, where the terrain is known. */
function ofGround(points: TrackPoint[]) {
  const flight = points.map(({ groundM, heights, alt, altRef }) => {
    const agl = altRef === "agl" ? alt : heights?.agl;
    return groundM === undefined || agl === undefined ? null : groundM + agl;
  });
  if (flight.every((m) => m === null)) return [];
  const series = [
    { label: t.height, values: flight },
    { label: t.ground, values: points.map(({ groundM }) => groundM ?? null), filled: true },
  ];
  return [{ field: undefined, label: t.overGround, unit: " m", times: points.map(({ ts }) => ts), series }];
}

const charts = computed(() => {
  const { readings, points } = props.recording;
  return readings ? [...ofGround(points), ...ofDevice(readings)] : ofAirspace(props.recording);
});

/** The last fix gives a reading, unless a point with no position came after it. The history cannot say what was known then. */
function valueOf(field: Reading) {
  const { fix, clock, time, recording } = props;
  const { times, buckets, bucketMs } = recording.readings![field];
  // A bucket counts once its last second has begun.
  const last = countUntil(times, time, (start) => start + bucketMs - 1000) - 1;
  const ofFix = clock === "known" || last < 0 || (fix?.[field] !== undefined && fix.ts >= times[last]!);
  return ofFix ? fix?.[field] : Number(buckets[last]!.last);
}
</script>

<template>
  <div class="charts">
    <section v-for="{ field, label, unit, times, series } in charts" :key="label" :aria-label="label">
      <header class="row">
        <small class="grow">{{ label }}</small>
        <small v-if="field === 'alt' && fix?.altRef">{{ term("datum", fix.altRef) }}</small>
        <strong v-if="field">{{ formatNumber(valueOf(field), unit, 1) }}</strong>
      </header>
      <TimeChart v-if="times.length" :label :unit :times :series :marker="time" :height="130" @pick="$emit('seek', $event)" />
      <small v-else>{{ t.noReadings }}</small>
    </section>
  </div>
</template>

<style scoped>
.charts {
  display: grid;
  grid-auto-columns: minmax(0, 1fr);
  grid-auto-flow: column;
  gap: var(--space-2);
}
section {
  /* Set beforehand, so that the map has its final size when it fits the track. */
  height: 166px;
  overflow: hidden;
  padding: var(--space-2) 0 0;
  border: 1px solid var(--line);
  border-radius: var(--radius);
}
header,
section > small {
  padding: 0 var(--space-3);
}
.grow {
  font-weight: 600;
}
strong {
  font-size: 1.2rem;
}
section :deep(.u-legend) {
  display: none;
}
</style>
