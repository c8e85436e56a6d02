import type { Alert, operations } from "@api";
import { computed, ref, watch } from "vue";
import { listFences } from "@/airspace/reads";
import { readAlerts } from "@/alerts/reads";
import { useAnnouncements } from "@/alerts/useAnnouncements";
import { markerOf } from "@/alerts/words";
import { serverTime } from "@/api/clock";
import { api, everyPage } from "@/api/client";
import { useNotifiedLoad } from "@/api/notifications";
import { useLoad } from "@/api/useLoad";

const hourMs = 3_600_000;

/** Those under way, and the approved whose time has come or comes within the hour. */
async function readPlans(after?: string) {
  const soon = { from: String(serverTime()), to: String(serverTime() + hourMs) };
  const read = (query: operations["listPlans"]["parameters"]["query"]) =>
    everyPage((page) => api.GET("/api/v1/plans", { params: { query: { ...query, ...page, after } } }));
  return (await Promise.all([read({ status: "active" }), read({ status: "approved", ...soon })])).flat();
}

async function readFences() {
  const fences = await listFences();
  return fences.filter(({ end }) => !end || Date.parse(end) > serverTime());
}

/** How many alerts of each severity and status are listed: at first, and when the user asks for more. */
const alertLimits = { usual: 1000, most: 10_000 };

/** Keeps the alerts, plans and fences current. */
export function useSituation() {
  const limit = ref(alertLimits.usual);
  const {
    load: alerts,
    connection,
    current,
  } = useNotifiedLoad(
    "alert",
    (after) => readAlerts({ severities: ["critical", "warning"], acknowledged: true, limit: limit.value, after }),
    { everyMs: 10_000, pauseMs: 500 },
  );
  const plans = useNotifiedLoad("plan", readPlans, { everyMs: 60_000, pauseMs: 5000 }).load;
  const fences = useLoad(readFences, { everyMs: 30_000 });
  // An area that closes or reopens cannot wait for that.
  const closed = () =>
    new Set(alerts.data?.items.flatMap(({ type, fenceId, clearedAt }) => (type === "AREA_CLOSED" && !clearedAt ? fenceId : [])));
  watch(() => [...closed()].sort().join(), fences.reload);

  /** It is undefined once the list is as long as it can be. */
  const listOlder = computed(() => (limit.value < alertLimits.most ? () => void (limit.value = alertLimits.most) : undefined));
  watch(limit, alerts.reload);

  // Every page announces the critical ones.
  useAnnouncements(() => alerts.data?.items, "warning");

  /** The worst of each device's incidents that go on. */
  const alerted = computed(() => {
    const worst = new Map<string, Alert["severity"]>();
    for (const alert of alerts.data?.items ?? []) {
      if (alert.status !== "cleared" && worst.get(markerOf(alert)) !== "critical") worst.set(markerOf(alert), alert.severity);
    }
    return worst;
  });
  return { alerts, plans, fences, alerted, connection, current, listOlder };
}
