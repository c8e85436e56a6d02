<script setup lang="ts">
import type { Device, LatestState } from "@api";
import { ArrowLeft, Download, MapPin, RadioTower, Upload } from "lucide-vue-next";
import { ref, shallowRef, useTemplateRef } from "vue";
import { api, body, fresh, ifMatch } from "@/api/client";
import { readLatest, timeOf } from "@/api/latest";
import { useLoad } from "@/api/useLoad";
import { formatAgo, formatNumber } from "@/i18n/format";
import { words } from "@/i18n/register";
import ErasureList from "@/removal/ErasureList.vue";
import HoldList from "@/removal/HoldList.vue";
import RemovedNote from "@/removal/RemovedNote.vue";
import { can, governs } from "@/shell/session";
import EmptyState from "@/ui/EmptyState.vue";
import KeyFigures from "@/ui/KeyFigures.vue";
import LoadState from "@/ui/LoadState.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import TokenList from "@/ui/TokenList.vue";
import AssignmentList from "./AssignmentList.vue";
import { manages, mayUseMAVLink, readingUnits, type Reading } from "./device";
import DeviceAlarms from "./DeviceAlarms.vue";
import DeviceDialog from "./DeviceDialog.vue";
import DeviceFacts from "./DeviceFacts.vue";
import DeviceMetrics from "./DeviceMetrics.vue";
import ExportTrack from "./ExportTrack.vue";
import ImportLog from "./ImportLog.vue";
import { t } from "./messages";
import PhoneSetup from "./PhoneSetup.vue";
import EraseDialog from "./points/EraseDialog.vue";
import ImportList from "./points/ImportList.vue";
import { t as points } from "./points/messages";
import RetractDialog from "./points/RetractDialog.vue";
import SigningKey from "./SigningKey.vue";
import SourceList from "./SourceList.vue";

const { id } = defineProps<{ id: string }>();
const path = { id };

async function read() {
  const params = { path, query: fresh() };
  const [device, latest, metrics, alarms] = await Promise.all([
    body(api.GET("/api/v1/devices/{id}", { params })),
    readLatest(id),
    body(api.GET("/api/v1/devices/{id}/metrics", { params })),
    body(api.GET("/api/v1/alerts", { params: { query: { deviceId: id, limit: 20, ...fresh() } } })),
  ]);
  return { device, latest, metrics: metrics.items, alarms: alarms.items };
}
const state = useLoad(read, { everyMs: 10_000 });
const asking = ref<"edit" | "import" | "export" | "erase">();
const retracting = shallowRef<{ importId?: string; filename?: string }>();
const deciding = shallowRef<{ verb: "approve" | "suspend" | "retire" | "block" | "unblock"; seen: Device }>();
const erasures = useTemplateRef("erasures");

/** Counts the changes to the device's past points, after which what shows them is read again. */
const changes = ref(0);
const removed = useLoad(
  async () => (await body(api.GET("/api/v1/devices/{id}/track", { params: { path, query: { limit: 1 } } }))).removed ?? [],
  { key: () => changes.value },
);

const gauges = (latest: LatestState): [string, string, number?][] => [
  [t.lastPoint, formatAgo(latest.ts)],
  ...(Object.keys(readingUnits) as Reading[]).map((name): [string, string, number?] => [
    t.readings[name],
    formatNumber(latest[name], readingUnits[name], 1),
    latest[name] === undefined ? undefined : timeOf(latest, name),
  ]),
];

function done() {
  asking.value = deciding.value = retracting.value = undefined;
  void state.reload();
}
async function pointsChanged() {
  await state.reload();
  changes.value++;
}
// Even a try that seemed to fail may have taken effect.
function doneRemoving() {
  asking.value = retracting.value = undefined;
  void Promise.all([pointsChanged(), erasures.value?.reload()]);
}
function decide(reason: string) {
  const { verb, seen } = deciding.value!;
  return api.POST(`/api/v1/devices/{id}/${verb}`, { params: { path, header: ifMatch(seen) }, body: { reason } });
}
const issue = (name?: string) => body(api.POST("/api/v1/devices/{id}/tokens", { params: { path }, body: { name } }));
const revoke = (tokenId: string, reason: string) =>
  api.POST("/api/v1/devices/{id}/tokens/{tokenId}/revoke", { params: { path: { id, tokenId } }, body: { reason } });
</script>

<template>
  <div class="page">
    <p>
      <RouterLink class="button quiet small" :to="{ path: '/devices', query: $route.query }"><ArrowLeft />{{ t.title }}</RouterLink>
    </p>
    <LoadState v-slot="{ data: { device, latest, metrics, alarms } }" :load="state">
      <div class="row">
        <h2>{{ device.name || id }}</h2>
        <small v-if="device.name">{{ id }}</small>
        <StatusBadge :status="device.status" />
        <StatusBadge v-if="device.block" tone="danger">{{ t.blocked }}</StatusBadge>
        <StatusBadge v-if="latest" :status="latest.online ? 'online' : 'offline'" />
        <span class="grow" />
        <div class="row">
          <template v-if="latest?.lat !== undefined">
            <RouterLink class="button" :to="{ path: '/live', query: { device: id } }"><MapPin />{{ t.onMap }}</RouterLink>
            <button @click="asking = 'export'"><Download />{{ t.exportTrack }}</button>
          </template>
          <button v-if="manages(device) || can('gateway')" @click="asking = 'import'"><Upload />{{ t.importLog }}</button>
          <template v-if="can('approver') && device.status !== 'retired'">
            <button v-if="device.status !== 'suspended'" @click="deciding = { verb: 'suspend', seen: device }">{{ t.suspend }}</button>
            <button v-if="device.status !== 'active'" class="primary" @click="deciding = { verb: 'approve', seen: device }">
              {{ t.approve }}
            </button>
          </template>
        </div>
      </div>
      <div class="columns">
        <div class="stack">
          <template v-if="latest">
            <KeyFigures :figures="gauges(latest)" />
            <DeviceMetrics :key="changes" :latest :metrics :removed="removed.data ?? []" />
          </template>
          <EmptyState v-else-if="removed.data?.length" class="card" :title="points.noneLeft">
            <RemovedNote :removed="removed.data" />
          </EmptyState>
          <EmptyState v-else class="card" :icon="RadioTower" :title="t.notReported">{{
            manages(device) ? t.notReportedHint : ""
          }}</EmptyState>
          <SourceList :id :version="device.version" @changed="done" />
          <DeviceAlarms :alarms />
          <ImportList :id :key="changes" @retract="retracting = $event" />
          <AssignmentList :id :version="device.version" />
          <template v-if="governs('auditor')">
            <HoldList :device="id" />
            <ErasureList ref="erasures" :device="id" @changed="pointsChanged" />
          </template>
        </div>
        <div class="stack">
          <section class="card stack">
            <div class="row">
              <h3 class="grow">{{ t.registration }}</h3>
              <button v-if="manages(device)" class="small" @click="asking = 'edit'">{{ words.edit }}</button>
            </div>
            <DeviceFacts :device />
          </section>
          <TokenList class="card" :holder="id" :tokens="device.tokens" :manage="manages(device)" :issue :revoke @changed="state.reload" />
          <PhoneSetup v-if="manages(device)" :device @changed="state.reload" />
          <SigningKey v-if="mayUseMAVLink(device)" :device @changed="state.reload" />
          <section v-if="manages(device)" class="card row">
            <h3 class="grow">{{ t.service }}</h3>
            <button v-if="can('admin')" class="small" @click="deciding = { verb: device.block ? 'unblock' : 'block', seen: device }">
              {{ device.block ? t.unblock : t.block }}
            </button>
            <button class="small" @click="deciding = { verb: 'retire', seen: device }">{{ t.retire }}</button>
          </section>
          <section v-if="governs('approver')" class="card stack">
            <h3>{{ points.title }}</h3>
            <div class="row">
              <small class="grow">{{ points.retractHint }}</small>
              <button class="small" @click="retracting = {}">{{ points.retractPoints }}</button>
            </div>
            <div v-if="can('admin')" class="row">
              <small class="grow">{{ points.eraseHint }}</small>
              <button class="small" @click="asking = 'erase'">{{ points.erasePoints }}</button>
            </div>
          </section>
        </div>
      </div>

      <DeviceDialog v-if="asking === 'edit'" :device @close="done" />
      <ImportLog v-if="asking === 'import' && !retracting" :id @imported="changes++" @retract="retracting = $event" @close="done" />
      <RetractDialog v-if="retracting" :id :import-id="retracting.importId" :filename="retracting.filename" @close="doneRemoving" />
      <EraseDialog v-if="asking === 'erase'" :id @close="doneRemoving" />
      <ExportTrack v-if="asking === 'export' && latest" :id :until="latest.ts" :removed="removed.data ?? []" @close="done" />
      <ReasonDialog
        v-if="deciding"
        :title="`${t[deciding.verb]} ${id}`"
        :submit="t[deciding.verb]"
        :danger="deciding.verb !== 'approve' && deciding.verb !== 'unblock'"
        :act="decide"
        @close="done"
      >
        <p v-if="deciding.verb !== 'approve'">{{ t[`${deciding.verb}Note`] }}</p>
      </ReasonDialog>
    </LoadState>
  </div>
</template>

<style scoped>
h2 {
  font-size: 1.5rem;
  overflow-wrap: anywhere;
}
.columns {
  display: grid;
  grid-template-columns: minmax(0, 1fr) 25rem;
  gap: var(--space-4);
}
@media (width < 1100px) {
  .columns {
    grid-template-columns: minmax(0, 1fr);
  }
}
</style>
