<!-- A list's plans on the map, and the chosen one's conflicts and bands. -->
<script setup lang="ts">
import type { Conflict, Fence, Plan, Suggestion } from "@api";
import type { Position } from "geojson";
import { computed, shallowRef, watch } from "vue";
import FenceLayer from "@/map/FenceLayer.vue";
import MapView from "@/map/MapView.vue";
import PlanLayer from "@/map/PlanLayer.vue";
import { positionsOf } from "@/map/shapes";
import BandChart from "./BandChart.vue";
import ConflictLayer from "./ConflictLayer.vue";
import PeerLayer from "./PeerLayer.vue";
import GroundChart from "./GroundChart.vue";
import { asRequested } from "./reads";
import { useChoice } from "./useChoice";
import { useFencesIn } from "./words";

const props = defineProps<{ plans: Plan[]; fences: Fence[]; plan?: Plan; conflicts?: Conflict[]; suggestions?: Suggestion[] }>();

const chosen = useChoice("plan");
const inTheWay = useFencesIn(() => props.conflicts);
const flight = computed(() => props.plan && asRequested(props.plan));
// A change is dashed, beside the route that still holds.
const shown = computed(() =>
  props.plan ? [props.plan, ...(props.plan.change ? [{ ...flight.value!, status: "pending" as const }] : [])] : props.plans,
);
const fit = shallowRef<Position[]>();
// Not at each reload, which would take the map out of the user's hands.
watch(
  () => (props.plan ? `${props.plan.id} ${props.plan.version}` : `${!props.plans.length} ${!props.fences.length}`),
  () => (fit.value = positionsOf(shown.value.length ? shown.value.flatMap(({ volumes }) => volumes) : props.fences)),
  { immediate: true },
);
</script>

<template>
  <MapView :fit>
    <FenceLayer :fences :highlighted="inTheWay" />
    <PeerLayer :conflicts />
    <PlanLayer :plans="shown" :highlighted="plan && [plan.id]" @pick="chosen = $event" />
    <ConflictLayer :conflicts="conflicts ?? []" />
  </MapView>
  <BandChart v-if="flight" :volumes="flight.volumes" :ground="flight.ground" :conflicts :suggestions />
  <GroundChart v-if="flight" :key="flight.id" :flight :conflicts />
</template>
