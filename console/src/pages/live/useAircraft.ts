import { api, body } from "@/api/client";
import { useLoad } from "@/api/useLoad";
import { foreignId } from "@/api/values";
import { steady } from "@/map/steady";
import type { Marker } from "@/map/symbols";

/** Follows the aircraft that are not the tenant's own. A pilot is not told their ids. */
export function useAircraft() {
  const load = useLoad(async () => (await body(api.GET("/api/v1/traffic"))).items, { everyMs: 2000 });
  const markers = steady(() =>
    (load.data ?? []).map(({ aircraftId = "", kind, lng, lat, heading }): Marker => {
      return { id: aircraftId && foreignId(aircraftId), kind, lng, lat, heading, online: !load.error };
    }),
  );
  return { load, markers, find: (id: string) => load.data?.find(({ aircraftId }) => aircraftId === id) };
}
