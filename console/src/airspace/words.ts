import type { Conflict, Fence, Layer, Suggestion } from "@api";
import { formatDuration } from "@/i18n/duration";
import { formatHeight, formatNumber } from "@/i18n/format";
import { reword } from "@/i18n/remarks";
import { steady } from "@/map/steady";
import { fenceName, knownFence } from "./knownFences";
import { t } from "./messages";

export const nameOf = (fence: Pick<Fence, "id" | "name">) => fence.name || fence.id;

export function formatBand({ floor, ceiling }: Pick<Layer, "floor" | "ceiling">): string {
  const from =
    !floor || (!floor.m && floor.ref === "agl") ? t.ground : floor.ref === ceiling?.ref ? formatNumber(floor.m) : formatHeight(floor);
  return `${from} – ${ceiling ? formatHeight(ceiling) : t.unlimited}`;
}

/** As `waive` takes it. */
export const keyOf = ({ kind, id, volume }: Conflict) => `${kind}/${id ?? volume}`;

export function describeConflict({ kind, id, version, reason, volume }: Conflict): string {
  if (kind === "intent" || kind === "constraint") return t.peerConflict[kind];
  return id ? t.conflict[reason](kind === "fence" ? fenceName(id, version) : id) : t.taken(volume + 1);
}

export const fenceOf = ({ kind, id, version }: Conflict) => (kind === "fence" && id ? knownFence(id, version) : undefined);

export function describeSuggestion({ kind, shiftSeconds = 0, ...band }: Suggestion): string {
  if (kind === "height") return t.flyAt(formatBand(band));
  const shift = formatDuration(Math.abs(shiftSeconds), { exactly: true });
  return shiftSeconds < 0 ? t.flyEarlier(shift) : t.flyLater(shift);
}

/** The API words a warning in English, and gives it no code. One that is not known here shows as it is. */
export function describeWarning(warning: string): string {
  const id = /"(.+)"/.exec(warning)?.[1] ?? "";
  if (warning.startsWith("it enters the restricted fence")) return t.entersRestricted(fenceName(id));
  if (warning.startsWith("it could not be checked against all other providers")) return t.peersUnchecked;
  if (warning.endsWith("another provider's airspace")) return t.clearByOwnGround(t.peersAirspace);
  if (warning.endsWith("clear of another plan")) return t.clearByOwnGround(t.anotherPlan);
  if (warning.startsWith("only the ground height")) return id ? t.clearByOwnGround(fenceName(id)) : t.lowByOwnGround;
  return warning.includes("cannot be compared with the ceiling") ? t.ceilingUncertain : reword(warning);
}

export const useFencesIn = (conflicts: () => Conflict[] | undefined) =>
  steady(() => (conflicts() ?? []).flatMap(({ kind, id }) => (kind === "fence" && id ? id : [])));
