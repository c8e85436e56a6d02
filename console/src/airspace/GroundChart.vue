<!-- A flight over its ground: distance across, height above sea level up. Without terrain, it shows nothing. -->
<script setup lang="ts">
import type { Conflict, Height, NewPlan, ProfileSample } from "@api";
import { computed } from "vue";
import { api, body } from "@/api/client";
import { useLoad } from "@/api/useLoad";
import { formatNumber } from "@/i18n/format";
import { session } from "@/shell/session";
import { t } from "./messages";
import { readDevice } from "./reads";
import { metresBetween, routeOf } from "./route";
import { heightScale } from "./scale";
import SideView from "./SideView.vue";
import { useCheck } from "./useCheck";

type Known = ProfileSample & { groundM: number };

const props = defineProps<{ flight: Pick<NewPlan, "deviceId" | "ground" | "volumes">; conflicts?: Conflict[] }>();

const marks = computed(() => props.conflicts?.filter(({ kind, place }) => place && (kind === "terrain" || kind === "ceiling")) ?? []);
const route = computed(() => routeOf(props.flight.volumes, (i) => marks.value.find(({ volume }) => volume === i)?.place ?? undefined));
const profile = useCheck(
  () => route.value.path.join() || undefined,
  (path) => body(api.GET("/api/v1/terrain/profile", { params: { query: { path: path.split(",").map(Number) } } })),
);
const covered = computed(() => !!profile.answer?.items.some(({ groundM }) => groundM !== undefined));
const device = useLoad(async () => (covered.value ? readDevice(props.flight.deviceId) : undefined), {
  key: () => [props.flight.deviceId, covered.value],
});

const chart = computed(() => {
  const samples = profile.answer?.items ?? [];
  const known = samples.filter((sample): sample is Known => sample.groundM !== undefined);
  if (!known.length) return undefined;

  // Unless it is given, the take-off is where a corridor begins, or in the middle of an area.
  const first = known.filter((sample) => route.value.volumeAt(samples.indexOf(sample) / samples.length) === props.flight.volumes[0]);
  const start = first[props.flight.volumes[0]?.geometry?.type === "LineString" ? 0 : first.length >> 1] ?? known[0]!;
  const given = props.flight.ground ?? device.data?.ground;
  const takeoffM = given ? given.m - (given.ref === "wgs84" ? start.geoidM : 0) : start.groundM;
  const aboveSea = ({ m, ref }: Height, at: Known) => m + { amsl: 0, wgs84: -at.geoidM, agl: at.groundM, takeoff: takeoffM }[ref];
  const limit: Height = { m: session.value!.tenant.ceilingM, ref: "agl" };

  const columns = known.map((at) => {
    const share = samples.indexOf(at) / (samples.length - 1);
    const volume = route.value.volumeAt(share);
    const band = volume && [volume.floor ? aboveSea(volume.floor, at) : at.groundM, aboveSea(volume.ceiling ?? limit, at)];
    return { at, x: 100 * share, band, limitM: aboveSea(limit, at) };
  });
  const up = heightScale(columns.flatMap(({ at, band = [], limitM }) => [at.groundM, limitM, ...band]));
  const y = (m: number) => 100 - up.percent(m);
  const width = 100 / (samples.length - 1);
  // One thin bar for each sample leaves a gap wherever there is no terrain, or no volume.
  const bars = (spanOf: (column: (typeof columns)[number]) => number[] | undefined) =>
    columns
      .map((column) => [column.x, spanOf(column)?.map(y)] as const)
      .map(([x, span]) => (span ? `M${x - width / 2} ${span[0]}h${width}V${span[1]}h${-width}z` : ""))
      .join("");
  return {
    up,
    across: [0, 50, 100].map((percent) => ({ percent, text: formatNumber((samples.at(-1)!.distanceM * percent) / 100_000, " km", 2) })),
    ground: bars(({ at }) => [up.ticks[0]!, at.groundM]),
    plan: bars(({ at, band }) => (band && band[1]! > at.groundM ? [Math.max(band[0]!, at.groundM), band[1]!] : undefined)),
    conflict: bars(({ at, band: [, top] = [], limitM }) =>
      top === undefined ? undefined : top <= at.groundM ? [top, at.groundM] : top > limitM ? [limitM, top] : undefined,
    ),
    limit: columns.map(({ x, limitM }, i) => `${i && x - columns[i - 1]!.x < 1.5 * width ? "L" : "M"}${x} ${y(limitM)}`).join(""),
    marks: marks.value.map(({ place }) => {
      const apart = columns.map(({ at }) => metresBetween([at.lng, at.lat], place!));
      return columns[apart.indexOf(Math.min(...apart))]!.x;
    }),
  };
});
const legend = computed(() => ({
  ground: t.ground,
  plan: t.legend.plan,
  limit: t.heightLimit,
  ...(chart.value?.conflict && { conflict: t.legend.conflict }),
}));
</script>

<template>
  <SideView v-if="chart" :title="t.groundProfile" datum="amsl" :up="chart.up" :across="chart.across">
    <template #legend>
      <small v-for="(name, look) in legend" :key="look" class="row"><i :class="look" />{{ name }}</small>
    </template>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" width="100%" height="100%">
      <path v-for="look in ['ground', 'plan', 'conflict', 'limit'] as const" :key="look" :class="look" :d="chart[look]" />
      <path v-for="x in chart.marks" :key="x" class="mark" :d="`M${x} 0V100`" />
    </svg>
  </SideView>
</template>

<style scoped>
svg {
  overflow: visible;
}
path {
  fill: currentColor;
  vector-effect: non-scaling-stroke;
}
i {
  width: 12px;
  height: 12px;
  border-radius: 3px;
  background: currentColor;
}
.ground {
  color: color-mix(in srgb, var(--muted) 55%, transparent);
}
.plan {
  color: color-mix(in srgb, var(--violet) 35%, transparent);
}
.conflict,
.mark {
  color: var(--danger);
}
.limit {
  color: var(--warning);
  stroke-dasharray: 4 3;
}
i.limit {
  height: 2px;
}
.limit,
.mark {
  fill: none;
  stroke: currentColor;
  stroke-width: 1.5;
}
</style>
