import type { Blip, Sighting } from "@api";
import type { Map as MapLibre } from "maplibre-gl";

/** A device, or an aircraft that is not the tenant's. */
export type Marker = Pick<Blip, "id" | "lng" | "lat" | "heading" | "online"> & { kind: Blip["kind"] | Sighting["kind"] };

export const foreignKinds: Marker["kind"][] = ["unidentified", "networked", "crewed"];

export const outlines = {
  unidentified: "M12 2l8 11-8 8-8-8zM12 9.500L9 13l3 3 3-3z",
  networked: "M12 2l8 19-8-4.500-8 4.500z",
  crewed:
    "M12 1l1.800 2.500v5.500l9 5v2.300l-9-2.600v4.800l3 2.300v1.700L12 21.200l-4.800 1.300v-1.700l3-2.300v-4.800l-9 2.600V14l9-5V3.500z",
  drone: "M12 2l8 19-8-4.500-8 4.500z",
  vehicle: "M12 3l5.500 5v13h-11V8z",
  equipment: "M6 6h12v12H6z",
  dot: "M12 6a6 6 0 100 12 6 6 0 000-12z", // for a device that gives no heading
};

// Filled and edged to stand out on any base map, in either theme.
export const symbolColours = { foreign: "#c026d3", normal: "#1f7bf0", warning: "#f59e0b", critical: "#ee2f41", offline: "#77849a" };

/** Adds an image named SHAPE-STATE for each of the above. */
export function addSymbols(map: MapLibre) {
  const [size, pixelRatio] = [24, 2];
  for (const [shape, outline] of Object.entries(outlines)) {
    for (const [state, fillStyle] of Object.entries(symbolColours)) {
      if (map.hasImage(`${shape}-${state}`)) continue;
      const pen = new OffscreenCanvas(size * pixelRatio, size * pixelRatio).getContext("2d", { willReadFrequently: true })!;
      Object.assign(pen, { fillStyle, strokeStyle: "white", lineWidth: 2, lineJoin: "round" });
      pen.scale(pixelRatio, pixelRatio);
      pen.stroke(new Path2D(outline));
      pen.fill(new Path2D(outline));
      map.addImage(`${shape}-${state}`, pen.getImageData(0, 0, size * pixelRatio, size * pixelRatio), { pixelRatio });
    }
  }
}
