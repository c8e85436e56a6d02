import { computed } from "vue";
import { useLoad } from "@/api/useLoad";
import { readDevice } from "./reads";

/** Why a device may not fly: false if it may, and undefined while that is not known. */
export type Grounding = "pending" | "suspended" | "retired" | false | undefined;

/** Follows whether a device may fly, which a check of the airspace does not say. */
export function useGrounding(deviceId: () => string) {
  const device = useLoad(() => readDevice(deviceId()), { key: deviceId, everyMs: 5000 });
  return computed((): Grounding => device.data && device.data.status !== "active" && device.data.status);
}
