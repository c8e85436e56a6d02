<script setup lang="ts">
import type { Position } from "geojson";
import { Maximize, X } from "lucide-vue-next";
import { computed, onMounted, reactive, shallowRef, useTemplateRef } from "vue";
import { useRoute, useRouter } from "vue-router";
import PeerLayer from "@/airspace/PeerLayer.vue";
import { nameOf } from "@/airspace/words";
import { readLatest } from "@/api/latest";
import { api, body } from "@/api/client";
import { foreignId } from "@/api/values";
import { common } from "@/i18n/common";
import { formatClock, formatNumber } from "@/i18n/format";
import DeviceLayer from "@/map/DeviceLayer.vue";
import FenceLayer from "@/map/FenceLayer.vue";
import MapView from "@/map/MapView.vue";
import PlanLayer from "@/map/PlanLayer.vue";
import { partsOf, positionsOf, type Box } from "@/map/shapes";
import { wrap } from "@/map/tiles";
import TrackLayer from "@/map/TrackLayer.vue";
import { governs } from "@/shell/session";
import ErrorNote from "@/ui/ErrorNote.vue";
import IconButton from "@/ui/IconButton.vue";
import LoadState from "@/ui/LoadState.vue";
import { toastFailure } from "@/ui/toasts";
import { useQuery } from "@/ui/useQuery";
import AircraftDetails from "./AircraftDetails.vue";
import AlertList from "./AlertList.vue";
import AreaDetails from "./AreaDetails.vue";
import CloseArea from "./CloseArea.vue";
import ClosureBoard from "./ClosureBoard.vue";
import DeviceDetails from "./DeviceDetails.vue";
import MapFollower from "./MapFollower.vue";
import MapLegend from "./MapLegend.vue";
import { t } from "./messages";
import SearchBox from "./SearchBox.vue";
import { subjectKinds, type Subject } from "./subject";
import TrafficSummary from "./TrafficSummary.vue";
import { useAircraft } from "./useAircraft";
import { useDevice } from "./useDevice";
import { useSituation } from "./useSituation";
import { useTraffic } from "./useTraffic";
import WayOutLayer from "./WayOutLayer.vue";

const [route, router] = [useRoute(), useRouter()];
const view = shallowRef<Box>([-180, -90, 180, 90]);
const fit = shallowRef<Position[]>();
const layers = reactive({ fences: true, plans: true, trails: true });

const { picture, connection: trafficLine } = useTraffic(() => view.value);
const aircraft = useAircraft();
const situation = useSituation();
const { alerts, alerted } = situation;
const fences = computed(() => situation.fences.data ?? []);
const plans = computed(() => situation.plans.data ?? []);
const connection = computed(() => {
  const lines = [situation.connection.value, trafficLine.value, alerts.error ? "lost" : alerts.data ? "live" : "connecting"];
  return (["lost", "connecting"] as const).find((worse) => lines.includes(worse)) ?? "live";
});

const subject = computed(
  () => subjectKinds.flatMap((kind): Subject[] => (route.query[kind] ? [{ kind, id: String(route.query[kind]) }] : []))[0],
);
const idOf = (kind: Subject["kind"]) => (subject.value?.kind === kind ? subject.value.id : undefined);
const areaOf = ({ kind, id }: Subject) =>
  ({ fence: fences.value, plan: plans.value, device: [], aircraft: [] })[kind].find((area) => area.id === id);
const area = computed(() => subject.value && areaOf(subject.value));
const highlighted = computed(() => ({ fences: [idOf("fence") ?? ""], plans: [idOf("plan") ?? ""] }));
const device = useDevice(() => idOf("device"));
const marked = computed(() => (idOf("aircraft") ? foreignId(idOf("aircraft")!) : idOf("device")));

const closing = useTemplateRef("closing");
const closures = computed(() => fences.value.filter(({ closure }) => closure));
const closure = computed(() => closures.value.find(({ id }) => id === idOf("fence")));
const middle = computed(() => [wrap((view.value[0] + view.value[2]) / 2), (view.value[1] + view.value[3]) / 2]);
const showClosure = (id: string) => situation.fences.reload().then(() => select({ kind: "fence", id }));

function click([lng, lat]: [number, number], blank: boolean) {
  if (closing.value?.id) void closing.value.closeAt([wrap(lng), lat]);
  else if (blank) void select();
}

const placesOf = (points: ({ lng?: number; lat?: number } | undefined)[]) =>
  points.flatMap((at) => (at?.lng === undefined || at.lat === undefined ? [] : [[at.lng, at.lat]]));
const track = computed(() => [placesOf(device.data?.track ?? [])]);

const follow = useQuery("follow");
// The picture is the newer, but it holds only what is in view.
const followed = computed(() => {
  const id = follow.value && idOf("device");
  return id ? placesOf([picture.value.devices.find((blip) => blip.id === id) ?? device.data?.latest])[0] : undefined;
});

const select = (chosen?: Subject) =>
  router.replace({ query: { severity: route.query.severity, ...(chosen && { [chosen.kind]: chosen.id }) } });

async function locate(chosen: Subject) {
  if (idOf(chosen.kind) !== chosen.id) await select(chosen);
  const found = areaOf(chosen);
  // The way out of a closed area leads to its edge, which must not lie under the details.
  if (found && "kind" in found && found.closure && found.radiusM) fit.value = positionsOf([{ ...found, radiusM: 2 * found.radiusM }]);
  else if (found) fit.value = positionsOf("volumes" in found ? found.volumes : partsOf(found));
  else if (chosen.kind === "device") fit.value = placesOf([await readLatest(chosen.id)]);
  else if (chosen.kind === "aircraft")
    fit.value = placesOf([aircraft.find(chosen.id) ?? alerts.data?.items.find(({ aircraftId }) => aircraftId === chosen.id)]);
}

/** Goes to what is online, or else to any devices, or else to the fences. */
async function showAll() {
  follow.value = "";
  const latest = async (online: "true" | "false") =>
    placesOf((await body(api.GET("/api/v1/latest", { params: { query: { online, limit: 10_000 } } }))).items);
  for (const find of [() => latest("true"), () => latest("false"), () => situation.fences.reload().then(() => positionsOf(fences.value))]) {
    fit.value = await find();
    if (fit.value.length) return;
  }
}

onMounted(async () => {
  const linked = subject.value;
  if (linked) await Promise.all([situation.fences.reload(), situation.plans.reload(), aircraft.load.reload()]);
  await (linked ? locate(linked) : showAll()).catch(toastFailure);
});
</script>

<template>
  <div class="live" :class="[connection, { aiming: closing?.id }]">
    <MapView :fit @view="view = $event" @click="click">
      <FenceLayer :fences="layers.fences ? fences : []" :highlighted="highlighted.fences" @pick="select({ kind: 'fence', id: $event })" />
      <PeerLayer v-if="layers.plans" :within-ms="3_600_000" />
      <PlanLayer :plans="layers.plans ? plans : []" :highlighted="highlighted.plans" @pick="select({ kind: 'plan', id: $event })" />
      <TrackLayer :tracks="layers.trails ? picture.trails : []" faint />
      <TrackLayer :tracks="track" />
      <WayOutLayer :alerts="alerts.data?.items ?? []" />
      <DeviceLayer
        :devices="aircraft.markers.value"
        :alerted
        :selected="marked"
        @pick="$event && select({ kind: 'aircraft', id: $event.slice(1) })"
      />
      <DeviceLayer :devices="picture.devices" :alerted :selected="idOf('device')" @pick="select({ kind: 'device', id: $event })" />
      <MapFollower v-if="followed" :lng="followed[0]!" :lat="followed[1]!" @dragged="follow = ''" />

      <template #controls><IconButton :icon="Maximize" :label="t.showAll" @click="showAll().catch(toastFailure)" /></template>
      <template #overlay>
        <div class="overlay">
          <div class="left">
            <SearchBox :fences :plans @choose="locate($event).catch(toastFailure)" />
            <section
              v-if="subject && (area || marked)"
              class="floating stack details"
              :class="{ following: followed }"
              :aria-label="t.details"
              @keydown.esc="select()"
            >
              <header class="row">
                <h2 class="grow">{{ (area && "name" in area && area.name) || subject.id }}</h2>
                <IconButton :icon="X" :label="common.close" @click="select()" />
              </header>
              <ClosureBoard v-if="closure" :key="closure.id" :fence="closure" :reload="situation.fences.reload" />
              <AreaDetails v-if="area" :area />
              <AircraftDetails v-else-if="subject.kind === 'aircraft'" :aircraft="aircraft.find(subject.id)" />
              <LoadState v-else v-slot="{ data }" :load="device"
                ><DeviceDetails :followed="data" :plans :following="!!follow" @update:following="follow = $event ? '1' : ''"
              /></LoadState>
            </section>
          </div>
          <div class="right">
            <TrafficSummary
              :connection
              :counts="[
                [t.inView, picture.total],
                [t.online, picture.online],
                [t.plans, plans.length],
              ]"
            />
            <ErrorNote v-if="connection === 'lost'" class="floating" :error="t.stale(formatClock(picture.at))" />
            <ErrorNote v-else class="floating" :error="situation.fences.error ?? situation.plans.error ?? aircraft.load.error" />
            <p v-if="picture.total > picture.devices.length" class="note" data-tone="warning">
              {{ t.crowded(formatNumber(picture.devices.length)) }}
            </p>
            <CloseArea v-if="governs('approver')" ref="closing" :middle :show="showClosure" />
            <button
              v-for="fence in closures.slice(0, 5)"
              :key="fence.id"
              class="small closure"
              @click="locate({ kind: 'fence', id: fence.id })"
            >
              {{ nameOf(fence) }}
            </button>
          </div>
          <MapLegend
            v-model:fences="layers.fences"
            v-model:plans="layers.plans"
            v-model:trails="layers.trails"
            :aircraft="aircraft.markers.value"
            class="legend"
          />
        </div>
      </template>
    </MapView>
    <AlertList
      class="alerts"
      :alerts
      :current="situation.current.value && connection === 'live'"
      :list-older="situation.listOlder.value"
      :selected="marked"
      @locate="locate($event).catch(toastFailure)"
    />
  </div>
</template>

<style scoped>
.live {
  display: grid;
  grid-template: minmax(0, 1fr) / minmax(0, 1fr) 25rem;
  height: 100%;
}
.lost :deep(.maplibregl-canvas) {
  filter: grayscale(1);
  opacity: 0.6;
}
.aiming :deep(.maplibregl-canvas) {
  cursor: crosshair;
}
.closure {
  display: block;
  max-width: 20rem;
  overflow: hidden;
  border-color: var(--danger);
  color: var(--danger);
  text-overflow: ellipsis;
}
.alerts {
  border-left: 1px solid var(--line);
}
.overlay {
  position: absolute;
  inset: var(--space-5) var(--space-3) 2.8rem;
  display: grid;
  grid-template: minmax(0, 1fr) auto / minmax(0, 22.5rem) auto;
  justify-content: space-between;
  gap: var(--space-2);
  pointer-events: none;
}
.left,
.right {
  display: flex;
  flex-direction: column;
  gap: var(--space-2);
}
.legend {
  grid-column: 1 / -1;
  justify-self: start;
  max-width: calc(100% - 10rem);
}
.right {
  align-items: end;
  justify-self: end;
  max-width: 32rem;
}
.legend,
.left > *,
.right > :deep(*) {
  pointer-events: auto;
}
.details {
  grid-auto-rows: max-content;
  gap: var(--space-3);
  padding: var(--space-2) var(--space-3) var(--space-3);
  overflow-y: auto;
}
.details header {
  margin-bottom: calc(-1 * var(--space-2));
}
@media (width < 1000px) {
  .live {
    grid-template: minmax(0, 2fr) minmax(0, 1fr) / minmax(0, 1fr);
  }
  .alerts {
    border-left: 0;
    border-top: 1px solid var(--line);
  }
}
/* A phone has room for the details or the legend, and for one column. */
@media (width < 700px) {
  .overlay {
    inset: var(--space-2) var(--space-2) 2.8rem;
    grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr);
  }
  .right {
    order: -1;
  }
  .details {
    z-index: 1;
  }
  /* The followed device is in the middle of the map, and must stay in sight. */
  .details.following {
    max-height: 45%;
    margin-top: auto;
  }
  .overlay:has(.details) .legend {
    display: none;
  }
}
</style>
