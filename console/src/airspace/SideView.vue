<!-- The frame of a chart with heights up its side. What is in the default slot is placed within the plot. -->
<script setup lang="ts">
import { formatNumber } from "@/i18n/format";
import { term } from "@/i18n/terms";
import type { scale } from "./scale";

defineProps<{ title: string; datum: string; up: ReturnType<typeof scale>; across: { text: string; percent: number }[] }>();
</script>

<template>
  <figure>
    <figcaption class="row">
      <strong>{{ title }}</strong>
      <small class="grow">m {{ term("datum", datum) }}</small>
      <slot name="legend" />
    </figcaption>
    <div class="plot" aria-hidden="true">
      <small v-for="m in up.ticks" :key="m" class="height" :style="{ bottom: `${up.percent(m)}%` }"
        ><span>{{ formatNumber(m) }}</span></small
      >
      <small v-for="{ text, percent } in across" :key="percent" class="across" :style="{ left: `${percent}%` }">{{ text }}</small>
      <slot />
    </div>
  </figure>
</template>

<style scoped>
figure {
  padding: var(--space-3) var(--space-4);
  border-top: 1px solid var(--line);
  background: var(--surface);
}
.plot {
  position: relative;
  height: clamp(4rem, min(13vh, 9vw), 9rem);
  margin: var(--space-4) var(--space-5) var(--space-5) 2.5rem;
}
.plot > :deep(*),
.height span {
  position: absolute;
}
.height {
  width: 100%;
  border-top: 1px solid var(--line);
}
.height span {
  right: calc(100% + 6px);
  translate: 0 -50%;
}
.across {
  top: calc(100% + 6px);
  width: 4rem;
  translate: -50%;
  line-height: 1.1;
  text-align: center;
}
/* A phone has no room for it beside the map, and the panel says the same in words. */
@media (width < 700px) or (height < 500px) {
  figure {
    display: none;
  }
}
</style>
