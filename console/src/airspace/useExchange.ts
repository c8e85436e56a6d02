import { api, body } from "@/api/client";
import { useLoad } from "@/api/useLoad";
import { governs } from "@/shell/session";

/** Keeps current what the tenant and other providers have in the DSS. It is undefined for a user who may not see that. */
export function useExchange(planId?: () => string) {
  let takesPart = true;
  return useLoad(
    async () => {
      if (!takesPart || !governs("approver", "dispatcher", "auditor")) return undefined;
      const shared = await body(api.GET("/api/v1/exchange", { params: { query: { planId: planId?.() } } }));
      takesPart = !!shared.baseUrl;
      return shared;
    },
    { key: planId, everyMs: 5000 },
  );
}
