import type { Plan } from "@api";
import { computed, reactive, ref, shallowRef, watch } from "vue";
import { asRequested, awaitsDecision, checkFlight, flightOf, readPlan } from "@/airspace/reads";
import { refusedWith } from "@/api/client";
import { useLoad } from "@/api/useLoad";

const everyMs = 5000;

/** Holds a plan as the approver first saw it, so that they decide on what they have read. */
export function useReview(id: () => string | undefined) {
  const latest = useLoad(async () => (id() ? readPlan(id()!) : undefined), { key: id, everyMs });
  const plan = shallowRef<Plan>();
  const overtaken = ref(false);
  watch(
    () => latest.data,
    (read) => {
      if (read?.id !== plan.value?.id) [plan.value, overtaken.value] = [read, false];
    },
  );
  const check = useLoad(
    async () => (plan.value && awaitsDecision(plan.value) ? checkFlight(flightOf(asRequested(plan.value))) : undefined),
    {
      key: () => [plan.value?.id, plan.value?.version],
      everyMs,
    },
  );

  return reactive({
    latest,
    plan,
    check,
    stale: computed(() => overtaken.value || latest.data?.version !== plan.value?.version),
    async renew() {
      await latest.reload();
      [plan.value, overtaken.value] = [latest.data, false];
    },
    /** Learns from a decision that was refused. */
    refused(error: unknown): never {
      overtaken.value ||= refusedWith(error, "version_changed", "plan_changed", "plan_approved");
      void check.reload();
      throw error;
    },
  });
}

export type Review = ReturnType<typeof useReview>;
