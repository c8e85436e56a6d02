<script setup lang="ts">
import type { BadFrame, GatewayTally, UnknownSender } from "@api";
import { computed, shallowRef } from "vue";
import { api, body } from "@/api/client";
import { useLoad } from "@/api/useLoad";
import { common } from "@/i18n/common";
import { formatAgo, formatNumber } from "@/i18n/format";
import { words } from "@/i18n/register";
import DataTable, { type Column } from "@/ui/DataTable.vue";
import LoadState from "@/ui/LoadState.vue";
import { t } from "./messages";
import RegisterDialog from "./RegisterDialog.vue";
import { formatBytes } from "../units";

const load = useLoad(
  async () => {
    const [tallies, senders, frames] = await Promise.all([
      body(api.GET("/api/v1/gateways")),
      body(api.GET("/api/v1/gateways/unknown-senders")),
      body(api.GET("/api/v1/gateways/bad-frames")),
    ]);
    return { tallies: tallies.items, senders: senders.items, frames: frames.items };
  },
  { everyMs: 2000 },
);
const stranger = shallowRef<UnknownSender>();

const protocols: Record<string, string> = {
  mqtt: "MQTT",
  dji: "DJI Cloud API",
  mavlink: "MAVLink",
  jt808: "JT/T 808",
  gb32960: "GB/T 32960",
  osmand: "OsmAnd",
  owntracks: "OwnTracks",
  gt06: "GT06",
  teltonika: "Teltonika",
};
const protocol = () => ({
  key: "protocol",
  label: t.protocol,
  value: (row: { protocol: string }) => protocols[row.protocol] ?? row.protocol,
});
const counter = (key: string, label: string, count: (row: GatewayTally) => number | undefined) => ({
  key,
  label,
  numeric: true,
  value: (row: GatewayTally) => formatNumber(count(row)),
});
const sightings = (): Column<BadFrame | UnknownSender>[] => [
  { key: "remote", label: t.remote, value: (row) => row.remote },
  { key: "count", label: t.count, value: (row) => row.count, numeric: true },
  { key: "lastSeen", label: t.lastSeen, value: (row) => Date.parse(row.lastSeen) },
];

const tallyColumns = computed((): Column<GatewayTally>[] => [
  protocol(),
  counter("connections", t.connections, (row) => row.connections),
  counter("turnedAway", t.turnedAway, (row) => row.turnedAway),
  ...Object.entries(t.outcomes).map(([outcome, label]) => counter(outcome, label, (row) => row.frames[outcome])),
]);
const senderColumns = computed((): Column<UnknownSender>[] => [
  protocol(),
  { key: "identifier", label: t.identifier, value: (row) => row.identifier },
  ...sightings(),
  { key: "actions", label: words.actions, numeric: true },
]);
const frameColumns = computed((): Column<BadFrame>[] => [
  protocol(),
  { key: "reason", label: common.reason, value: (row) => row.reason },
  ...sightings(),
  { key: "bytes", label: t.bytes },
]);
</script>

<template>
  <LoadState v-slot="{ data }" :load>
    <h2>{{ t.frames }}</h2>
    <DataTable class="tallies" :label="t.frames" :columns="tallyColumns" :rows="data.tallies" :row-key="(row) => row.protocol" />

    <h2>{{ t.unknownSenders }}</h2>
    <DataTable
      v-if="data.senders.length"
      :label="t.unknownSenders"
      :columns="senderColumns"
      :rows="data.senders"
      :row-key="(row) => `${row.protocol} ${row.identifier}`"
    >
      <template #identifier="{ row }"
        ><code>{{ row.identifier }}</code> <small>{{ row.about }}</small></template
      >
      <template #lastSeen="{ row }">{{ formatAgo(row.lastSeen) }}</template>
      <template #actions="{ row }"
        ><button class="small" @click="stranger = row">{{ t.register }}</button></template
      >
    </DataTable>
    <p v-else class="card muted">{{ t.noSenders }}</p>

    <h2>{{ t.badFrames }}</h2>
    <DataTable
      v-if="data.frames.length"
      :label="t.badFrames"
      :columns="frameColumns"
      :rows="data.frames"
      :row-key="(row) => `${row.protocol} ${row.reason} ${row.firstSeen}`"
    >
      <template #lastSeen="{ row }">{{ formatAgo(row.lastSeen) }}</template>
      <template #bytes="{ row }">
        <details v-if="row.hex">
          <summary>{{ formatBytes(row.size) }}</summary>
          <code>{{ row.hex }}</code>
        </details>
        <template v-else>{{ formatBytes(row.size) }}</template>
      </template>
    </DataTable>
    <p v-else class="card muted">{{ t.noBadFrames }}</p>
  </LoadState>
  <RegisterDialog v-if="stranger" :sender="stranger" @registered="load.reload" @close="stranger = undefined" />
</template>

<style scoped>
.tallies :deep(td) {
  white-space: nowrap;
}
.tallies :deep(:is(th, th button)) {
  white-space: normal;
  overflow-wrap: normal;
}
details {
  width: 16rem;
}
</style>
