<script setup lang="ts">
import type { AirspaceMoment, Device, TrackPoint } from "@api";
import { MapPinOff } from "lucide-vue-next";
import { computed } from "vue";
import { markerOf } from "@/alerts/words";
import type { Load } from "@/api/useLoad";
import { foreignId, isForeign } from "@/api/values";
import DeviceLayer from "@/map/DeviceLayer.vue";
import FenceLayer from "@/map/FenceLayer.vue";
import MapView from "@/map/MapView.vue";
import PlanLayer from "@/map/PlanLayer.vue";
import { positionsOf } from "@/map/shapes";
import type { Marker } from "@/map/symbols";
import TrackLayer from "@/map/TrackLayer.vue";
import RemovedNote from "@/removal/RemovedNote.vue";
import EmptyState from "@/ui/EmptyState.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import { t } from "./messages";
import { follow, lingerMs, placesOf, silenceMs } from "./motion";
import type { Clock, Recording } from "./recording";

const props = defineProps<{
  recording: Recording;
  moment: Load<AirspaceMoment>;
  /** Each device's last fix, when the server has given it. Otherwise the tracks place them. */
  positions?: TrackPoint[];
  clock: Clock;
  devices: Device[];
  time: number;
}>();
defineEmits<{ pick: [device: string] }>();

const trailMs = 60_000;
const mostTrails = 1000;

const kinds = computed(() => new Map(props.devices.map(({ id, kind }) => [id, kind])));
const ways = computed(() => [...props.recording.tracks.values()].map(placesOf));
// An airliner's track would shrink the fleet to a dot.
const ownWays = computed(() =>
  [...props.recording.tracks].flatMap(([id, fixes]) => (props.recording.crewed.has(id) ? [] : placesOf(fixes))),
);
const fit = computed(() => [
  ...(ownWays.value.length ? ownWays.value : ways.value.flat()),
  ...positionsOf(props.recording.plan?.volumes ?? []),
]);
const wholeTrack = computed(() => (props.recording.device ? ways.value : []));
const fences = computed(() => props.moment.data?.fences ?? []);

const plans = computed(() => {
  const { plan, device } = props.recording;
  const then = (props.moment.data?.plans ?? []).filter(({ deviceId }) => !device || deviceId === device);
  return plan && !then.some(({ id }) => id === plan.id) ? [...then, { ...plan, status: "pending" as const }] : then;
});

const alerted = computed(() => {
  const worstLast = props.moment.data?.alerts?.toSorted((a, b) => +(a.severity === "critical") - +(b.severity === "critical"));
  return new Map(worstLast?.map((alert) => [markerOf(alert), alert.severity]));
});

function alongTrack(id: string, time: number) {
  const { tracks, stepMs, device } = props.recording;
  return follow(tracks.get(id) ?? [], time, stepMs, device ? Infinity : tracks.size > mostTrails ? 0 : trailMs);
}

// The tracks include late points, so they give no trail on the known clock.
function atLastFixes(positions: TrackPoint[]) {
  const at = Date.parse(props.moment.data?.at ?? "");
  return positions.map(({ deviceId, lng, lat, heading, ts }) => {
    const trail = (props.clock === "actual" && alongTrack(deviceId, ts)?.trail) || [];
    return { id: deviceId, lng: lng!, lat: lat!, heading, trail, silentMs: at - ts };
  });
}

function alongTracks() {
  return [...props.recording.tracks.keys()].flatMap((id) => {
    const found = alongTrack(id, props.time);
    return found && found.silentMs <= lingerMs ? [{ id, ...found }] : [];
  });
}

const traffic = computed(() => (props.positions ? atLastFixes(props.positions) : alongTracks()));
function kindOf(id: string): Marker["kind"] {
  if (!isForeign(id)) return kinds.value.get(id) ?? "drone";
  const crewed =
    props.recording.crewed.has(id) || props.positions?.some(({ deviceId, flags }) => deviceId === id && flags?.includes("crewed"));
  return crewed ? "crewed" : id.startsWith(foreignId("net:")) ? "networked" : "unidentified";
}
const blips = computed(() => traffic.value.map((at) => ({ ...at, kind: kindOf(at.id), online: at.silentMs <= silenceMs })));
const trails = computed(() => (props.recording.tracks.size > mostTrails ? [] : traffic.value.map(({ trail }) => trail)));
</script>

<template>
  <MapView :fit>
    <FenceLayer :fences />
    <PlanLayer :plans />
    <TrackLayer :tracks="wholeTrack" faint />
    <TrackLayer :tracks="trails" :faint="!recording.device" />
    <DeviceLayer :devices="blips" :alerted :selected="recording.device" @pick="isForeign($event) || $emit('pick', $event)" />
    <template #overlay>
      <div class="notes">
        <RemovedNote class="floating" :removed="recording.removed" :with-devices="!recording.device" />
        <EmptyState v-if="!recording.tracks.size && !recording.removed?.length" class="floating" :icon="MapPinOff" :title="t.noTracks">{{
          t.noTracksHint
        }}</EmptyState>
        <p v-else-if="clock === 'known'" class="note floating" data-tone="accent">{{ t.knownHint }}</p>
        <p v-if="positions" class="unseen">{{ t.drawn(positions.length) }}</p>
        <p v-if="recording.truncated" class="note floating" data-tone="warning">{{ t.truncated }}</p>
        <ErrorNote class="floating" :error="moment.error" />
      </div>
    </template>
  </MapView>
</template>

<style scoped>
.notes {
  position: absolute;
  inset: var(--space-5) var(--space-5) auto;
  display: grid;
  justify-items: center;
  gap: var(--space-2);
  pointer-events: none;
}
</style>
