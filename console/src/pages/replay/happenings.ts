import type { Alert, KnownAlert } from "@api";
import { fenceName } from "@/airspace/knownFences";
import { aircraftOf, particularsOf, type Names } from "@/alerts/words";
import { eventName, reasonOf, subjectOf } from "@/i18n/events";
import { term } from "@/i18n/terms";
import { toneOf, type Tone } from "@/ui/tones";
import { t } from "./messages";
import type { Clock, Recording } from "./recording";

/** A line in the list of events. */
export interface Happening {
  at: number;
  title: string;
  tone: Tone;
  particulars: (string | undefined)[];
  late?: boolean;
}

/** A time in which an alert was open. It has no end if it went on. */
export interface Spell {
  alert: Alert;
  from: number;
  to?: number;
}

export function spellsOf({ alerts, knownAlerts }: Recording, clock: Clock): Spell[] {
  if (clock === "actual")
    return alerts.map((alert) => ({
      alert,
      from: Date.parse(alert.startedAt),
      to: alert.clearedAt ? Date.parse(alert.clearedAt) : undefined,
    }));
  // One that was over when it was raised has a spell of no length.
  return knownAlerts.flatMap(({ alert, changes }) =>
    changes.flatMap(({ at, open }, i) => {
      if (i > 0 && (!open || changes[i - 1]!.open)) return [];
      const end = changes.slice(i).find((change) => !change.open);
      return [{ alert, from: Date.parse(at), to: end && Date.parse(end.at) }];
    }),
  );
}

function lineOf(alert: Alert, type: string, at: string, rules: Names): Happening {
  const name = term("alertType", alert.type);
  const line = { at: Date.parse(at), title: eventName(type), particulars: [aircraftOf(alert), name] };
  if (type === "AlertRaised")
    return {
      ...line,
      title: name,
      tone: toneOf(alert.severity),
      late: alert.late,
      particulars: [aircraftOf(alert), ...particularsOf(alert, rules)],
    };
  const answer = { AlertAcknowledged: alert.acknowledgement, AlertConfirmed: alert.confirmation, AlertDismissed: alert.dismissal }[type];
  if (answer) return { ...line, tone: "accent", particulars: [...line.particulars, answer.by, answer.reason] };
  return { ...line, tone: type === "AlertCleared" ? "good" : "neutral" };
}

function asItHappened(alert: Alert, rules: Names) {
  const times = {
    AlertRaised: alert.startedAt,
    AlertCleared: alert.clearedAt,
    AlertAcknowledged: alert.acknowledgement?.at,
    AlertConfirmed: alert.confirmation?.at,
    AlertDismissed: alert.dismissal?.at,
  };
  return Object.entries(times).flatMap(([type, at]) => (at ? lineOf(alert, type, at, rules) : []));
}

/** Each line stands at the time when the server learnt of it. */
function asKnown({ alert, changes }: KnownAlert, rules: Names) {
  return changes.flatMap(({ type, at, open }, i) => [
    lineOf(alert, type, at, rules),
    ...(i === 0 && !open ? [lineOf(alert, "AlertCleared", at, rules)] : []),
  ]);
}

function ofEntry({ at, event, checkedAgainst: basis }: Recording["log"][number]): Happening[] {
  if (!event || subjectOf(event).resource === "alert") return [];
  const versions = basis
    ? [t.checkedAgainst(basis.planVersion, basis.policyVersion), ...basis.fences.map((f) => `${fenceName(f.id)} v${f.version}`)]
    : [];
  const { resource, id } = subjectOf(event);
  const name = resource === "fence" ? fenceName(id) : id;
  const particulars = [resource === "airspace" ? undefined : name, event.actor, reasonOf(event), ...versions];
  return [{ at: Date.parse(at), title: eventName(event.type), tone: "neutral", particulars }];
}

export function happeningsOf({ log, alerts, knownAlerts }: Recording, clock: Clock, rules: Names) {
  const ofAlerts =
    clock === "known" ? knownAlerts.flatMap((known) => asKnown(known, rules)) : alerts.flatMap((alert) => asItHappened(alert, rules));
  return [...log.flatMap(ofEntry), ...ofAlerts].sort((a, b) => a.at - b.at);
}
