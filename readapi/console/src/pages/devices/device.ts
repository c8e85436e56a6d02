import type { Device, Identifiers } from "@api";
import { can, session } from "@/shell/session";
import { t } from "./messages";

export const identifierNames = Object.keys(t.identifier) as (keyof Identifiers)[];
export const readingUnits = { alt: " m", speed: " m/s", battery: "%" };
export type Reading = keyof typeof readingUnits;

export const manages = (device: Device) => can("admin") || (can("pilot") && device.ownerId === session.value?.caller.userId);
