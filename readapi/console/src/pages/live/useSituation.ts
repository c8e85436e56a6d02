import type { Alert, operations } from "@api";
import { computed, onScopeDispose, watch } from "vue";
import { api, body, everyPage, fresh } from "@/api/client";
import { useLoad, type Load } from "@/api/useLoad";
import { useStream } from "@/api/useStream";
import { term } from "@/i18n/terms";
import { toast } from "@/ui/toasts";
import { t } from "./messages";

const hourMs = 3_600_000;
const alertsPerQuery = 500;

export const titleOf = (alert: Alert) => `${alert.deviceId}: ${term("alertType", alert.type)}`;

/** An alert that has cleared still waits for someone to see it. */
export const needsAnswer = (alert: Alert) => !alert.acknowledgement;

async function readAlerts(after?: string) {
  const queries: operations["listAlerts"]["parameters"]["query"][] = [
    // Apart, so that a flood of warnings cannot push out what is critical.
    { status: "open", severity: "critical" },
    { status: "open", severity: "warning" },
    { status: "acknowledged" },
    { status: "cleared", from: String(Date.now() - 12 * hourMs) },
  ];
  const pages = await Promise.all(
    queries.map((query) => body(api.GET("/api/v1/alerts", { params: { query: { ...query, after, limit: alertsPerQuery } } }))),
  );
  // One that changes between two queries may be in both.
  const byId = new Map(
    pages
      .flatMap((page) => page.items)
      .sort((a, b) => a.version - b.version)
      .map((alert) => [alert.id, alert]),
  );
  return {
    items: [...byId.values()].filter((alert) => alert.status !== "cleared" || needsAnswer(alert)),
    more: pages.slice(0, 3).some((page) => page.next),
  };
}

/** Those under way, and the approved whose time has come or comes within the hour. */
async function readPlans(after?: string) {
  const soon = { from: String(Date.now()), to: String(Date.now() + hourMs) };
  const read = (query: operations["listPlans"]["parameters"]["query"]) =>
    everyPage((page) => api.GET("/api/v1/plans", { params: { query: { ...query, ...page, after } } }));
  return (await Promise.all([read({ status: "active" }), read({ status: "approved", ...soon })])).flat();
}

async function readFences() {
  const fences = await everyPage((page) => api.GET("/api/v1/fences", { params: { query: { status: "active", ...page, ...fresh() } } }));
  return fences.filter(({ end }) => !end || Date.parse(end) > Date.now());
}

/** Returns a function that asks for a reload. However often it is called, one runs at a time, with a pause after it. */
function paced(load: Load<unknown>, pauseMs: number) {
  let [wanted, running] = [false, false];
  onScopeDispose(() => (wanted = false));
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted;) {
      wanted = false;
      await load.reload();
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    running = false;
  };
}

/** Keeps the alerts, plans and fences current. A notification only says what to read again, so a missed one loses nothing. */
export function useSituation() {
  let heard: string | undefined;
  const alerts = useLoad(() => readAlerts(heard), { everyMs: 10_000 });
  const plans = useLoad(() => readPlans(heard), { everyMs: 60_000 });
  const fences = useLoad(readFences, { everyMs: 30_000 });
  const refresh = { alert: paced(alerts, 500), plan: paced(plans, 5000) };

  const connection = useStream<{ resource: "alert" | "plan"; position: string }>({
    open: (signal) => api.GET("/api/v1/stream", { parseAs: "stream", signal }),
    opened() {
      heard = undefined;
      void refresh.alert();
      void refresh.plan();
    },
    receive({ resource, position }) {
      heard = position;
      void refresh[resource]?.();
    },
    patienceMs: 40_000,
  });

  // By the server's clock, which this browser's may not agree with.
  let newest: number | undefined;
  watch(
    () => alerts.data?.items ?? [],
    (items, former) => {
      const since = newest;
      newest = Math.max(since ?? 0, ...items.map(({ createdAt }) => Date.parse(createdAt)));
      const known = new Set(former.map(({ id }) => id));
      const news = items.filter(
        (alert) => !known.has(alert.id) && !alert.late && needsAnswer(alert) && Date.parse(alert.createdAt) >= (since ?? Infinity),
      );
      const tone = news.some(({ severity }) => severity === "critical") ? "danger" : "warning";
      if (news[0]) toast(news.length === 1 ? titleOf(news[0]) : t.raised(news.length), tone);
    },
  );

  /** The worst of each device's incidents that go on. */
  const alerted = computed(() => {
    const worst = new Map<string, Alert["severity"]>();
    for (const { deviceId, severity, status } of alerts.data?.items ?? []) {
      if (status !== "cleared" && worst.get(deviceId) !== "critical") worst.set(deviceId, severity);
    }
    return worst;
  });
  return { alerts, plans, fences, alerted, connection };
}
