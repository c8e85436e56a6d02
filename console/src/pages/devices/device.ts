import type { Device } from "@api";
import { can, session } from "@/shell/session";

export const readingUnits = { alt: " m", speed: " m/s", battery: "%" };
export type Reading = keyof typeof readingUnits;

export const manages = (device: Device) =>
  device.status !== "retired" && (can("admin") || (can("pilot") && device.ownerId === session.value?.caller.userId));

/** A drone needs no identifier for that, since its signing key alone can name it. */
export const mayUseMAVLink = ({ kind, identifiers: ids, mavlinkSigning }: Device) =>
  !!(ids?.mavlink ?? ids?.mavlinkPort ?? mavlinkSigning ?? (kind === "drone" && !ids?.dji));
