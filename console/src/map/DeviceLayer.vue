<!-- Devices point where they head, take the colour of their worst alert, and fade when offline. -->
<script setup lang="ts">
import type { Alert } from "@api";
import { term } from "@/i18n/terms";
import { colour } from "@/shell/preferences";
import { pointAt } from "./shapes";
import { addSymbols, foreignKinds, type Marker } from "./symbols";
import { labels, useLayers, useMap, type Layer } from "./useLayers";

const props = defineProps<{ devices: Marker[]; alerted?: ReadonlyMap<string, Alert["severity"]>; selected?: string }>();
const emit = defineEmits<{ pick: [id: string] }>();

// More names than this hide the traffic, and cost more to place than the devices do to draw.
const mostNamed = 150;
const crowd = 2000;

function features() {
  const { devices, alerted, selected } = props;
  const scale = devices.length > crowd ? 0.5 : devices.length > mostNamed ? 0.75 : 1;
  return devices
    .map(({ id, kind, lng, lat, heading, online }) => {
      const severity = alerted?.get(id);
      const foreign = foreignKinds.includes(kind);
      const shape = heading === undefined && kind !== "equipment" && !foreign ? "dot" : kind;
      const notable = !!severity || id === selected;
      return pointAt([lng, lat], {
        id,
        symbol: `${shape}-${severity ?? (!online ? "offline" : foreign ? "foreign" : "normal")}`,
        heading: heading ?? 0,
        scale: notable || kind === "crewed" ? 1.1 : scale,
        opacity: online ? 1 : 0.55,
        ...(id === selected && { selected: true }),
        ...((devices.length <= mostNamed || id === selected) && { label: foreign ? id.slice(1) || term("aircraftKind", kind) : id }),
      });
    })
    .sort((a, b) => a.properties!.scale - b.properties!.scale);
}

/** Names keep clear of the symbols that have one. A crowd has none, and is spared the cost. */
const symbols = (named: boolean): Layer => ({
  type: "symbol",
  filter: ["==", ["has", "label"], named],
  layout: {
    "icon-image": ["get", "symbol"],
    "icon-rotate": ["get", "heading"],
    "icon-size": ["get", "scale"],
    "icon-allow-overlap": true,
    "icon-ignore-placement": !named,
    "icon-padding": -5,
    "symbol-z-order": "source",
  },
  paint: { "icon-opacity": ["get", "opacity"] },
});

addSymbols(useMap().map);
useLayers(
  features,
  () => [
    {
      type: "circle",
      filter: ["has", "selected"],
      paint: {
        "circle-radius": 19,
        "circle-color": colour("accent"),
        "circle-opacity": 0.18,
        "circle-stroke-color": colour("accent"),
        "circle-stroke-width": 1.5,
      },
    },
    symbols(false),
    labels({
      "text-variable-anchor": ["top", "bottom", "left", "right"],
      "text-radial-offset": 1.5,
      "text-max-width": 30,
      "text-padding": 6, // where names would crowd, those of alerted devices win
      "symbol-sort-key": ["-", ["*", ["get", "scale"], ["get", "opacity"]]],
    }),
    symbols(true),
  ],
  (id) => emit("pick", id),
);
</script>

<template><slot /></template>
