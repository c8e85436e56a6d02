import type { Volume } from "@api";
import type { Position } from "geojson";
import { LngLat } from "maplibre-gl";
import { boxAround, middleOf, outlinesOf, positionsOf } from "@/map/shapes";
import { wrap } from "@/map/tiles";

/** So many places fit in a URL. */
const mostPlaces = 250;

export const metresBetween = (a: Position, b: Position) => new LngLat(a[0]!, a[1]!).distanceTo(new LngLat(b[0]!, b[1]!));

/** A corridor's middle line, or else a line across the area from west to east. */
function lineOf(volume: Volume, through?: Position): Position[] {
  if (volume.geometry?.type === "LineString") return volume.geometry.coordinates as Position[];
  const [outline] = outlinesOf([volume]);
  if (!outline) return [];
  const [west, , east] = boxAround(positionsOf([volume]));
  return [west, east].map((lng) => [wrap(lng), (through ?? middleOf(outline))[1]!]);
}

/** Returns a path through a flight's volumes, and which volume, if any, lies at a share of its length. An area is crossed at its mark. */
export function routeOf(volumes: Volume[], markOf: (volume: number) => Position | undefined) {
  const all = volumes.flatMap((volume, i) => lineOf(volume, markOf(i)).map((place) => ({ place, volume })));
  const stride = Math.ceil(all.length / mostPlaces);
  const stops = all.filter((_, i) => i % stride === 0 || i === all.length - 1);
  let lengthM = 0;
  const reached = stops.map(({ place }, i) => (lengthM += i && metresBetween(stops[i - 1]!.place, place)));
  return {
    path: stops.flatMap(({ place }) => place.slice(0, 2).map((degrees) => +degrees.toFixed(6))),
    volumeAt(share: number) {
      const next = Math.max(
        1,
        reached.findIndex((metres) => metres >= share * lengthM),
      );
      return stride > 1 || stops[next - 1]?.volume === stops[next]?.volume ? stops[next]?.volume : undefined;
    },
  };
}
