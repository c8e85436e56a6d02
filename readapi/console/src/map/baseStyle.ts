import type { StyleSpecification } from "maplibre-gl";
import { colour } from "@/shell/preferences";
import land from "../../generated/land.json?url";

export const baseLayers = () =>
  [
    { id: "sea", type: "background", paint: { "background-color": colour("sea") } },
    { id: "land", type: "fill", source: "land", paint: { "fill-color": colour("land") } },
    { id: "coast", type: "line", source: "land", paint: { "line-color": colour("coast") } },
  ] satisfies StyleSpecification["layers"];

/** The land comes afterwards, by landURL, so that nothing waits for it. */
export const baseStyle = (): StyleSpecification => ({
  version: 8,
  transition: { duration: 0 },
  sources: { land: { type: "geojson", data: { type: "FeatureCollection", features: [] }, maxzoom: 10 } },
  layers: baseLayers(),
});

export const landURL = new URL(land, location.href).href;
