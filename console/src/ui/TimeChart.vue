<!-- Lines over time, in epoch milliseconds. `marker` draws a moment, and a click picks one. -->
<script lang="ts">
export interface Series {
  label: string;
  values: (number | null)[];
  /** Tints what lies under the line. */
  filled?: boolean;
}
</script>

<script setup lang="ts">
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useTemplateRef, watch, watchEffect } from "vue";
import { formatClock, formatDate, formatInstant, formatNumber, timeZone } from "@/i18n/format";
import { colour, language } from "@/shell/preferences";

const props = withDefaults(
  defineProps<{ label: string; times: number[]; series: Series[]; unit?: string; marker?: number; height?: number }>(),
  { unit: "", height: 160 },
);
const emit = defineEmits<{ pick: [time: number] }>();

const dayMs = 86_400_000;
const tokens = ["accent", "good", "violet", "warning", "danger"];
const box = useTemplateRef("box");
let plot: uPlot | undefined;

function options(width: number): uPlot.Options {
  const axis = {
    stroke: colour("muted"),
    font: `11px ${colour("font")}`,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  return {
    width,
    height: props.height,
    ms: 1,
    tzDate: (time) => uPlot.tzDate(new Date(time), timeZone.value),
    cursor: { y: false, drag: { x: false } },
    axes: [
      {
        ...axis,
        size: 28,
        space: (_, _axis, from, to) => (to - from < 2 * dayMs ? 60 : 90),
        values: (_, ticks, _axis, _space, step) => ticks.map((at) => (step < dayMs ? formatClock(at) : formatDate(at))),
      },
      { ...axis, values: (_, ticks) => ticks.map((value) => formatNumber(value, "", 2)) },
    ],
    // Without a cursor, the legend reads the last point.
    series: [
      { value: (_, _at, _series, i) => (props.times.length ? formatInstant(props.times.at(i ?? -1)!) : "") },
      ...props.series.map(({ label, values, filled }, i): uPlot.Series => {
        const stroke = colour(tokens[i % tokens.length]!);
        return {
          label,
          stroke,
          width: 1.5,
          fill: filled ? `color-mix(in srgb, ${stroke} 30%, transparent)` : undefined,
          fillTo: (chart) => chart.scales.y!.min!,
          value: (_, _value, _series, at) => formatNumber(values.at(at ?? -1) ?? undefined, props.unit, 2),
        };
      }),
    ],
    hooks: { draw: [drawMarker] },
  };
}

function drawMarker(chart: uPlot) {
  if (props.marker === undefined) return;
  chart.ctx.fillStyle = colour("text");
  chart.ctx.fillRect(chart.valToPos(props.marker, "x", true), chart.bbox.top, devicePixelRatio, chart.bbox.height);
}

watchEffect((onCleanup) => {
  const element = box.value;
  if (!element) return;
  void language.value;
  const chart = (plot = new uPlot(options(element.clientWidth), [props.times, ...props.series.map(({ values }) => values)], element));
  chart.over.addEventListener("click", (event) => emit("pick", Math.round(chart.posToVal(event.offsetX, "x"))));
  const sizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: props.height }));
  sizes.observe(element);
  onCleanup(() => {
    sizes.disconnect();
    chart.destroy();
  });
});
watch(
  () => props.marker,
  () => plot?.redraw(false),
);
</script>

<template>
  <div ref="box" class="chart" role="img" :aria-label="label" />
</template>

<style scoped>
.chart {
  min-width: 0;
  overflow: hidden;
}
.chart :deep(.uplot),
.chart :deep(.u-legend) {
  font: 0.86rem var(--font);
}
.chart :deep(.u-series:first-child th) {
  display: none;
}
</style>
