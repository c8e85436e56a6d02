import type { Height } from "@api";
import { computed, reactive, ref, shallowRef, watch, type Ref } from "vue";
import { partOf, type Part } from "@/airspace/parts";
import type { Drawing } from "@/airspace/useDrawing";
import { api, body } from "@/api/client";
import { upload } from "@/api/upload";
import { useAction } from "@/api/useAction";

const pointsIn = (parts: Part[]) => parts.flatMap(({ sketch }) => sketch.rings.flatMap(({ points }) => points.map(String)));

/** Draws a mission file. Its ground height and its warnings hold only while some point of its route is left in the drawing. */
export function useMission(drawing: Ref<Drawing>, ground: Ref<Height | undefined>) {
  const taken = shallowRef<{ points: Set<string>; ground?: Height; warnings: string[] }>();
  const shown = computed(() => (pointsIn(drawing.value.parts).some((point) => taken.value?.points.has(point)) ? taken.value : undefined));
  watch(shown, (mission, former) => {
    const untouched = JSON.stringify(ground.value) === JSON.stringify(former?.ground);
    if (untouched) ground.value = mission?.ground;
  });

  // A route that was drawn on a map may lack heights, or have those of the ground.
  const [route, heightM] = [shallowRef<File>(), ref<number | "">("")];
  watch(heightM, () => route.value && take.run(route.value));

  const take = useAction(async (file: File) => {
    const isDJI = async () => (await file.text()).includes("waylines.wpml");
    route.value = /\.(gpx|kml)$/i.test(file.name) || (/\.kmz$/i.test(file.name) && !(await isDJI())) ? file : undefined;
    const { start, end, sketch } = drawing.value.part;
    const radiusM = (sketch.kind === "corridor" && sketch.radiusM) || undefined;
    const mission = await body(
      api.POST("/api/v1/plans/import/preview", { params: { query: { radiusM, heightM: heightM.value || undefined } }, ...upload(file) }),
    );
    drawing.value.replace(mission.volumes.map((volume) => ({ ...partOf(volume), start, end })));
    ground.value = mission.ground;
    taken.value = { points: new Set(pointsIn(drawing.value.parts)), ground: mission.ground, warnings: mission.warnings ?? [] };
  });
  return reactive({ take, taken, route, heightM, warnings: computed(() => shown.value?.warnings ?? []) });
}
