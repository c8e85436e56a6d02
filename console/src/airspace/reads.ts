import type { NewPlan, operations, Plan } from "@api";
import { api, body, everyPage, fresh } from "@/api/client";
import { noteFences } from "./knownFences";

export const listFences = (status: "active" | "retired" = "active") =>
  everyPage((page) => api.GET("/api/v1/fences", { params: { query: { status, ...page, ...fresh() } } })).then(noteFences);

export const listPlans = (query: operations["listPlans"]["parameters"]["query"]) =>
  everyPage((page) => api.GET("/api/v1/plans", { params: { query: { ...query, ...page, ...fresh() } } }));

export const listDevices = (status?: "pending") =>
  everyPage((page) => api.GET("/api/v1/devices", { params: { query: { status, ...page, ...fresh() } } }));

export const readPlan = (id: string) => body(api.GET("/api/v1/plans/{id}", { params: { path: { id }, query: fresh() } }));

export const readFence = (id: string) => body(api.GET("/api/v1/fences/{id}", { params: { path: { id }, query: fresh() } }));

export const readDevice = (id: string) => body(api.GET("/api/v1/devices/{id}", { params: { path: { id }, query: fresh() } }));

export const checkFlight = (flight: NewPlan) => body(api.POST("/api/v1/plans/check", { body: flight }));

/** A plan with the change that its pilot has asked for in flight, if there is one. */
export const asRequested = (plan: Plan): Plan => (plan.change ? { ...plan, ground: undefined, purpose: undefined, ...plan.change } : plan);

export const awaitsDecision = ({ status, change }: Plan) => status === "pending" || !!change;

/** A stored volume has both the fence that it was copied from and the copy, and a request may have only one. */
export function flightOf({ id, deviceId, priority, ground, volumes }: Plan): NewPlan {
  return { id, deviceId, priority, ground, volumes: volumes.map((volume) => ({ ...volume, fenceId: undefined, fenceVersion: undefined })) };
}

export const byStart = (a: Plan, b: Plan) => Date.parse(a.start) - Date.parse(b.start);
