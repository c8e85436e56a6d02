<!-- Other providers' intents and constraints. An intent that is not under way is dashed, and one off its plan is red. -->
<script setup lang="ts">
import type { Conflict } from "@api";
import { computed } from "vue";
import { serverTime } from "@/api/clock";
import AreaLayer from "@/map/AreaLayer.vue";
import { t } from "./messages";
import { useExchange } from "./useExchange";

const props = defineProps<{ conflicts?: Conflict[]; withinMs?: number }>();

const exchange = useExchange();
const tokens = { Accepted: "accent", Activated: "accent", Nonconforming: "danger", Contingent: "danger" };
const areas = computed(() =>
  (exchange.data?.others ?? [])
    .filter(({ start }) => Date.parse(start) < serverTime() + (props.withinMs ?? Infinity))
    .map(({ id, provider, state, volumes }) => ({
      id,
      label: `${provider} · ${state ? t.intentState[state] : t.constraint}`,
      footprints: volumes,
      token: state ? tokens[state] : "warning",
      dashed: state === "Accepted",
      strong: props.conflicts?.some((conflict) => conflict.id === id),
    })),
);
</script>

<template><AreaLayer :areas :labels-from-zoom="13" /></template>
