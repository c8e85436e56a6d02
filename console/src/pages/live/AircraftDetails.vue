<script setup lang="ts">
import type { Sighting } from "@api";
import { formatAgo, formatHeight, formatLatitude, formatLongitude, formatNumber } from "@/i18n/format";
import { term } from "@/i18n/terms";
import FactList from "@/ui/FactList.vue";
import { t } from "./messages";

defineProps<{ aircraft?: Sighting }>();

const heightOf = ({ agl, amsl }: Sighting) =>
  formatHeight(agl !== undefined ? { m: agl, ref: "agl" } : amsl !== undefined ? { m: amsl, ref: "amsl" } : undefined);
</script>

<template>
  <FactList
    v-if="aircraft"
    :facts="[
      [t.kind, term('aircraftKind', aircraft.kind)],
      [t.height, heightOf(aircraft)],
      [t.speed, formatNumber(aircraft.speed, ' m/s')],
      [t.heading, formatNumber(aircraft.heading, '°')],
      [t.position, `${formatLatitude(aircraft.lat)} ${formatLongitude(aircraft.lng)}`],
      [t.heard, formatAgo(aircraft.ts)],
    ]"
  />
  <p v-else class="muted">{{ t.notSeen }}</p>
</template>
