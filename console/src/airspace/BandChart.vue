<!-- A flight seen from the side: time across, height up. The panel beside it says the same in words. -->
<script setup lang="ts">
import type { Conflict, Height, Suggestion, Volume } from "@api";
import { computed } from "vue";
import { timeZone } from "@/i18n/format";
import { language } from "@/shell/preferences";
import { session } from "@/shell/session";
import { t } from "./messages";
import { heightScale, scale } from "./scale";
import SideView from "./SideView.vue";

const props = defineProps<{ volumes: Volume[]; ground?: Height; conflicts?: Conflict[]; suggestions?: Suggestion[] }>();

const datum = computed(() => props.volumes[0]?.ceiling?.ref ?? "agl");

/** Returns nothing for a height that cannot be put on the axis, which is then drawn as open. */
function onAxis(height?: Height): number | undefined {
  if (!height || height.ref === datum.value) return height?.m;
  const groundIn = (ref: Height["ref"]) => (ref === "agl" || ref === "takeoff" ? 0 : ref === props.ground?.ref ? props.ground.m : NaN);
  const m = height.m - groundIn(height.ref) + groundIn(datum.value);
  return Number.isNaN(m) ? undefined : m;
}

const chart = computed(() => {
  const usual: Height = { m: session.value!.tenant.ceilingM, ref: "agl" };
  const blocks = Object.entries({
    plan: props.volumes,
    suggestion: props.suggestions?.flatMap(({ volumes }) => volumes ?? []) ?? [],
    conflict: props.conflicts ?? [],
  }).flatMap(([look, all]) =>
    all.map(({ start, end, floor, ceiling }) => ({
      look,
      from: Date.parse(start),
      until: Date.parse(end),
      low: onAxis(floor),
      high: onAxis(ceiling ?? (look === "conflict" ? undefined : usual)),
    })),
  );
  const times = blocks.flatMap(({ from, until }) => [from - 1, until]);
  const heights = [onAxis({ m: 0, ref: "agl" }) ?? [], ...blocks.flatMap(({ low, high }) => [low ?? [], high ?? []])].flat();
  const x = scale(
    times,
    [5, 15, 30, 60, 120, 360, 720, 1440, 4320].map((minutes) => minutes * 60_000),
    4,
  );
  const y = heightScale(heights.length ? heights : [0]);
  const withDays = x.ticks.at(-1)! - x.ticks[0]! >= 86_400_000;
  const clock = new Intl.DateTimeFormat(language.value, {
    hour: "2-digit",
    minute: "2-digit",
    timeZone: timeZone.value,
    ...(withDays && { month: "numeric", day: "numeric" }),
  });
  return {
    times: x.ticks.map((time) => ({ text: clock.format(time), percent: x.percent(time) })),
    heights: y,
    blocks: blocks.map(({ look, from, until, low, high }) => ({
      look,
      inset: [
        high === undefined ? 0 : 100 - y.percent(high),
        100 - x.percent(until),
        low === undefined ? 0 : y.percent(low),
        x.percent(from),
      ]
        .map((percent) => `${percent}%`)
        .join(" "),
    })),
  };
});
</script>

<template>
  <SideView :title="t.bands" :datum :up="chart.heights" :across="chart.times">
    <template #legend>
      <template v-for="(name, look) in t.legend" :key="look">
        <small v-if="chart.blocks.some((block) => block.look === look)" class="row"><i :class="look" />{{ name }}</small>
      </template>
    </template>
    <i v-for="({ look, inset }, i) in chart.blocks" :key="i" :class="look" :style="{ inset }" />
  </SideView>
</template>

<style scoped>
i {
  min-width: 3px;
  border: 1.5px solid var(--colour);
  border-radius: 3px;
  background: color-mix(in srgb, var(--colour) 18%, transparent);
}
small i {
  width: 12px;
  height: 12px;
}
.plan {
  --colour: var(--violet);
}
.suggestion {
  --colour: var(--good);
  border-style: dashed;
  background: color-mix(in srgb, var(--good) 16%, color-mix(in srgb, var(--surface) 70%, transparent));
}
.conflict {
  --colour: var(--danger);
  background: repeating-linear-gradient(135deg, var(--danger) 0 1.5px, transparent 0 6px);
}
</style>
