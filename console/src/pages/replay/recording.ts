import type { AirspaceMoment, Alert, KnownAlert, Plan, Removal, TimelineEntryTrackPoint, TrackPoint } from "@api";
import { serverTime } from "@/api/clock";
import { api, body, fresh } from "@/api/client";
import { readHistory, type History } from "@/api/history";
import { can } from "@/shell/session";
import type { Fix } from "./motion";

/** With neither a plan nor a device, the whole airspace. A plan has its own period. */
export interface Scope {
  plan?: string;
  device?: string;
  from: number;
  to: number;
}

export type Clock = "actual" | "known";

export type Reading = "alt" | "speed" | "battery";

export interface Recording extends Omit<Scope, "plan"> {
  plan?: Plan;
  tracks: Map<string, Fix[]>;
  /** The tracks that are of crewed aircraft. */
  crewed: Set<string>;
  /** How far apart in time thinning has left the fixes. */
  stepMs: number;
  truncated: boolean;
  /** The periods whose points have expired or were erased. */
  removed?: Removal[] | null;
  /** Of a single device. */
  points: TrackPoint[];
  /** Of a single device. The track will not do for these: it is simplified, and lacks the points that have no position. */
  readings?: Record<Reading, History>;
  /** As they are now known to have been. */
  alerts: Alert[];
  /** As the server knew them at the time. */
  knownAlerts: KnownAlert[];
  /** Only auditors read the log. */
  log: Omit<TimelineEntryTrackPoint, "kind">[];
  partial: boolean;
}

const mostEvents = 1000;
const mostEarlierAlerts = 100;
const mostBuckets = 4000;

/** A plan's flight leaves out the drone's flights before and after it. One that was never made has no length. */
async function periodOf({ id, start }: Plan) {
  const { from = start, to = from } = await body(api.GET("/api/v1/plans/{id}/flight", { params: { path: { id }, query: fresh() } }));
  return { from: Date.parse(from), to: Date.parse(to) };
}

type Period = { from: string; to: string };

async function readTracks(id: string | undefined, period: Period) {
  if (!id) {
    const { items, stepMs, truncated, removed } = await body(
      api.GET("/api/v1/airspace/tracks", { params: { query: { ...period, maxPoints: 200_000 } } }),
    );
    const crewed = new Set(items.flatMap(({ deviceId, crewed }) => (crewed ? deviceId : [])));
    return {
      crewed,
      tracks: new Map(items.map(({ deviceId, points }) => [deviceId, points as Fix[]])),
      stepMs,
      truncated,
      removed,
      points: [],
    };
  }
  const { items, removed } = await body(
    api.GET("/api/v1/devices/{id}/track", { params: { path: { id }, query: { ...period, maxPoints: 10_000 } } }),
  );
  const fixes = items.map(({ ts, lng, lat }): Fix => [ts, lng!, lat!]);
  return {
    crewed: new Set<string>(),
    tracks: new Map(fixes.length ? [[id, fixes]] : []),
    stepMs: 0,
    truncated: false,
    removed,
    points: items,
  };
}

/** The list goes by when an alert began, so those that were going on at the start are read one by one. */
async function readAlerts(deviceId: string | undefined, period: Period, start: AirspaceMoment) {
  const query = { ...period, ...fresh(), deviceId };
  const [begun, known] = await Promise.all([
    body(api.GET("/api/v1/alerts", { params: { query: { ...query, limit: mostEvents } } })),
    body(api.GET("/api/v1/airspace/alerts", { params: { query } })),
  ]);
  const ongoing = start.alerts!.filter((alert) => (!deviceId || alert.deviceId === deviceId) && Date.parse(alert.startedAt) < +period.from);
  const earlier = await Promise.all(
    ongoing.slice(0, mostEarlierAlerts).map(({ id }) => body(api.GET("/api/v1/alerts/{id}", { params: { path: { id } } }))),
  );
  return {
    alerts: [...earlier, ...begun.items],
    known: known.items,
    more: !!begun.next || known.truncated || ongoing.length > earlier.length,
  };
}

async function readReadings(id: string, from: number, to: number) {
  const read = (name: Reading) => readHistory(id, name, from, to, mostBuckets);
  const [alt, speed, battery] = await Promise.all([read("alt"), read("speed"), read("battery")]);
  return { alt, speed, battery };
}

async function readLog({ plan, device }: Scope, period: Period): Promise<{ items: Recording["log"]; next?: string }> {
  const query = { limit: mostEvents, eventsOnly: true };
  if (!can("auditor")) return { items: [] };
  if (plan) return body(api.GET("/api/v1/plans/{id}/timeline", { params: { path: { id: plan }, query } }));
  if (device) return body(api.GET("/api/v1/devices/{id}/timeline", { params: { path: { id: device }, query: { ...query, ...period } } }));
  const lists = await Promise.all(
    (["plan", "fence", "tenant"] as const).map((resource) =>
      body(api.GET("/api/v1/events", { params: { query: { ...period, resource, limit: mostEvents } } })),
    ),
  );
  return {
    items: lists.flatMap(({ items }) => items.map((event) => ({ at: event.recordedAt, event }))),
    next: lists.find(({ next }) => next)?.next,
  };
}

/** Reads all that is now known of a period. */
export async function readRecording(scope: Scope): Promise<Recording> {
  const plan = scope.plan ? await body(api.GET("/api/v1/plans/{id}", { params: { path: { id: scope.plan }, query: fresh() } })) : undefined;
  const { from, to } = plan ? await periodOf(plan) : scope;
  const [device, period] = [plan?.deviceId ?? scope.device, { from: String(from), to: String(to) }];
  const start = await body(
    api.GET("/api/v1/airspace", { params: { query: { at: period.from, include: device ? ["alerts"] : ["alerts", "positions"] } } }),
  );
  const [tracks, readings, { alerts, known, more }, log] = await Promise.all([
    readTracks(device, period),
    device ? readReadings(device, from, to) : undefined,
    readAlerts(device, period, start),
    readLog(scope, period),
  ]);
  // A device whose last fix came just before the period is still in the picture at its start.
  for (const { deviceId, ts, lng, lat } of start.positions ?? [])
    if (ts < from) tracks.tracks.set(deviceId, [[ts, lng!, lat!], ...(tracks.tracks.get(deviceId) ?? [])]);
  // An alert of the flight before may not have cleared yet.
  const own = ({ planId, lastSeenAt }: Alert) => !plan || planId === plan.id || Date.parse(lastSeenAt) >= from;
  return {
    plan,
    device,
    from,
    to,
    ...tracks,
    readings,
    alerts: alerts.filter(own),
    knownAlerts: known.filter(({ alert }) => own(alert)),
    log: log.items,
    partial: more || !!log.next,
  };
}

/** The part of the period that is worth playing. What the server learnt may have come well after the last fix. */
export function spanOf({ tracks, points, readings, from, to, alerts }: Recording, clock: Clock): [number, number] {
  const end = Math.max(from, Math.min(to, serverTime()));
  // The bucket that holds the first fix starts before it, when the device is not yet on the map.
  const startOf = ({ times, bucketMs }: History) => (points[0] && points[0].ts < times[0]! + bucketMs ? points[0].ts : times[0]!);
  const stretches = [
    ...[...tracks.values()].map((fixes) => [fixes[0]![0], fixes.at(-1)![0]]),
    ...Object.values(readings ?? {}).flatMap((history) => (history.times.length ? [[startOf(history), history.times.at(-1)!]] : [])),
  ];
  if (!stretches.length) return [from, end];
  let [first, last] = [to, from];
  for (const [begins, ends] of stretches) [first, last] = [Math.min(first, begins!), Math.max(last, ends!)];
  for (const { startedAt } of alerts) last = Math.max(last, Date.parse(startedAt));
  return [Math.max(from, first), clock === "known" ? Math.max(last, end) : last];
}
