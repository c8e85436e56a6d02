<script setup lang="ts">
import { term } from "@/i18n/terms";
import { fenceTokens, planToken } from "@/map/colours";
import { foreignKinds, outlines, symbolColours, type Marker } from "@/map/symbols";
import { t } from "./messages";

defineProps<{ aircraft: Marker[] }>();
const fences = defineModel<boolean>("fences");
const plans = defineModel<boolean>("plans");
const trails = defineModel<boolean>("trails");
</script>

<template>
  <div class="floating row legend" role="group" :aria-label="t.layers">
    <label><input v-model="trails" type="checkbox" />{{ t.trails }}</label>
    <label><input v-model="plans" type="checkbox" :style="{ accentColor: `var(--${planToken})` }" />{{ t.plans }}</label>
    <label><input v-model="fences" type="checkbox" />{{ t.fences }}</label>
    <small v-for="(token, kind) in fenceTokens" :key="kind"><i :style="{ color: `var(--${token})` }" />{{ term("fenceKind", kind) }}</small>
    <small v-for="kind in foreignKinds.filter((kind) => aircraft.some((marker) => marker.kind === kind))" :key="kind">
      <svg viewBox="0 0 24 24" width="16" aria-hidden="true"><path :d="outlines[kind]" :fill="symbolColours.foreign" /></svg>
      {{ term("aircraftKind", kind) }}
    </small>
  </div>
</template>

<style scoped>
.legend {
  gap: 0 var(--space-3);
  padding: 0 var(--space-3) 0 var(--space-2);
  font-size: 0.9rem;
}
label,
small {
  display: flex;
  align-items: center;
  gap: var(--space-1);
  min-height: calc(var(--control) - 4px);
}
i {
  width: 11px;
  height: 11px;
  border: 1.5px solid;
  border-radius: 3px;
  background: color-mix(in srgb, currentColor 20%, transparent);
}
</style>
