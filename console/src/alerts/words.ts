import type { Alert, Decision } from "@api";
import { computed, watch } from "vue";
import { fenceName } from "@/airspace/knownFences";
import { api, everyPage, fresh } from "@/api/client";
import { useLoad } from "@/api/useLoad";
import { foreignId } from "@/api/values";
import { formatNumber } from "@/i18n/format";
import { term } from "@/i18n/terms";
import { can } from "@/shell/session";
import { t } from "./messages";

export type Names = ReadonlyMap<string, string | undefined>;

/** Names an alert's device, or its unknown drone. */
export const aircraftOf = (alert: Alert) => alert.aircraftId ?? alert.deviceId;

/** The id under which a map draws it. */
export const markerOf = ({ aircraftId, deviceId }: Pick<Alert, "aircraftId" | "deviceId">) =>
  aircraftId ? foreignId(aircraftId) : deviceId;

export const titleOf = (alert: Alert) => `${aircraftOf(alert)}: ${term("alertType", alert.type)}`;

function describeHeight(aboveM?: number) {
  if (aboveM === undefined) return t.heightUnknown;
  return Math.abs(aboveM) < 0.5 ? t.level : (aboveM > 0 ? t.above : t.below)(formatNumber(Math.abs(aboveM), " m"));
}

/** Says where the other aircraft is, or the way out of a closed area. */
function describeDirection({ bearingDeg, rangeM, aboveM, otherKind, otherId }: Alert) {
  if (bearingDeg === undefined || rangeM === undefined) return undefined;
  const where = t.towards(formatNumber(rangeM, " m"), t.compass[Math.round(bearingDeg / 45) % 8]!);
  return otherKind ? t.other(t.others[otherKind] + (otherId ? ` (${otherId})` : ""), where, describeHeight(aboveM)) : t.wayOut(where);
}

/** Says what an alert is about: its fence, or its rule with the value that broke it. An id stands in for a missing name. */
export function particularsOf(alert: Alert, rules: Names) {
  const { fenceId, ruleId, metric, value, alarm, cause, onset } = alert;
  return [
    fenceId && fenceName(fenceId),
    ruleId && t.rule(rules.get(ruleId) || ruleId),
    value !== undefined && (metric ? `${metric} ${formatNumber(value, "", 6)}` : `${t.speed} ${formatNumber(value, " m/s", 2)}`),
    alarm,
    // A device that a fence began around has left nothing.
    cause && !(cause === "left_fence" && onset === "fence_began") && term("cause", cause),
    onset && term("onset", onset),
    describeDirection(alert),
  ].filter((part): part is string => !!part);
}

export const describeAnswer = ({ by, reason }: Decision) => [t.by(by), reason].filter(Boolean).join(" · ");

/** Follows the names of the rules that some alerts cite. A pilot may not read rules, and gets none. */
export function useRuleNames(alerts: () => Alert[] | undefined) {
  const cited = computed(() => [...new Set(alerts()?.flatMap(({ ruleId }) => ruleId ?? []))].sort());
  const rules = useLoad(
    async () =>
      cited.value.length && can("approver", "dispatcher", "auditor")
        ? everyPage((page) => api.GET("/api/v1/rules", { params: { query: { ...page, ...fresh() } } }))
        : [],
    { everyMs: 60_000 },
  );
  watch(() => cited.value.join(), rules.reload);
  return computed((): Names => new Map(rules.data?.map(({ id, name }) => [id, name])));
}
