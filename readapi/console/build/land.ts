import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MultiPolygon, Position } from "geojson";
import { feature } from "topojson-client";
import type { GeometryCollection, Topology } from "topojson-specification";
import type { Plugin } from "vite";

const atlasFolder = "node_modules/world-atlas";
const output = "generated/land.json";

/** Turns Natural Earth's land into GeoJSON that the map's worker can load by itself. It has coasts, and no borders. */
export const land = (): Plugin => ({
  name: "land",
  buildStart() {
    if (existsSync(output)) return;
    const atlas: Topology<{ land: GeometryCollection }> = JSON.parse(readFileSync(`${atlasFolder}/land-10m.json`, "utf8"));
    const polygons = feature(atlas, atlas.objects.land).features.flatMap((f) => (f.geometry as MultiPolygon).coordinates);
    const features = polygons.map((rings) => ({ type: "Feature", geometry: { type: "Polygon", coordinates: rings.map(flatten) } }));
    mkdirSync("generated", { recursive: true });
    writeFileSync(output, JSON.stringify({ type: "FeatureCollection", features }));
  },
  // Vite lists the packages whose code it bundles, and the atlas is only data.
  writeBundle({ dir = "" }) {
    const licence = readFileSync(`${atlasFolder}/LICENSE`, "utf8");
    appendFileSync(
      join(dir, "licences.txt"),
      `\n## world-atlas (ISC)\n\nMade with Natural Earth, which is in the public domain.\n\n${licence}`,
    );
  },
});

/** The atlas is drawn on a sphere. On a plane, a ring must run on past ±180°, and one around the pole must close through it. */
function flatten(ring: Position[]): Position[] {
  const start = ring[0]![0]!;
  let last = start;
  const flat = ring.map(([lng = 0, lat = 0]) => {
    last = lng + 360 * Math.round((last - lng) / 360);
    return [Number(last.toFixed(3)), Number(lat.toFixed(3))];
  });
  return Math.abs(last - start) < 180 ? flat : [...flat, [last, -90], [start, -90], flat[0]!];
}
