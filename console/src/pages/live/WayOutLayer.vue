<!-- A line from where each drone was in a closed area to its nearest way out. -->
<script setup lang="ts">
import type { Alert } from "@api";
import { lineAlong, pointAt } from "@/map/shapes";
import { steady } from "@/map/steady";
import { labels, useLayers } from "@/map/useLayers";
import { colour } from "@/shell/preferences";
import { t } from "./messages";

const props = defineProps<{ alerts: Alert[] }>();

const ways = steady(() =>
  props.alerts.flatMap(({ wayOut, lng = 0, lat = 0, clearedAt }) => (wayOut && !clearedAt ? { from: [lng, lat], wayOut } : [])),
);

useLayers(
  () => ways.value.flatMap(({ from, wayOut }) => [lineAlong([from, wayOut]), pointAt(wayOut, { label: t.wayOut })]),
  () => [
    { type: "line", paint: { "line-color": colour("good"), "line-width": 3, "line-dasharray": [2, 1] } },
    { type: "circle", filter: ["has", "label"], paint: { "circle-radius": 6, "circle-color": colour("good") } },
    labels({ "text-anchor": "bottom", "text-offset": [0, -0.7] }, "good"),
  ],
);
</script>

<template><slot /></template>
