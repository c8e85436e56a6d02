import { expect, inspect, test } from "@rig";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, vi } from "vitest";

const [start, end] = [1, 2].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString()) as [string, string];
const times = { time_start: { value: start, format: "RFC3339" }, time_end: { value: end, format: "RFC3339" } };
const theirs = { id: "2f8343be-6482-4d1b-a474-16847e01af1e", manager: "Northwind", version: 1, ovn: "theirs", state: "Accepted", ...times };
const outline = { outline_circle: { center: { lng: 113.94, lat: 22.52 }, radius: { value: 250, units: "M" } } };

// One server plays the token server, the DSS and the other provider.
const others = createServer((request, response) => {
  const path = request.url!;
  const reference = { ...theirs, uss_base_url: url };
  const ours = { ...theirs, id: path.split("/")[4], manager: "us", ovn: "ours", uss_base_url: "" };
  const claims = Buffer.from(JSON.stringify({ exp: 4_000_000_000 })).toString("base64url");
  response.setHeader("Content-Type", "application/json");
  response.end(
    JSON.stringify({
      access_token: `${Buffer.from('{"alg":"RS256"}').toString("base64url")}.${claims}.c2ln`,
      operational_intent_references: path.includes("intent") ? [reference] : undefined,
      operational_intent_reference: ours,
      operational_intent: { reference, details: { priority: 0, volumes: [{ volume: outline, ...times }] } },
    }),
  );
});
await once(others.listen(0, "127.0.0.1"), "listening");
afterAll(() => others.close().closeAllConnections());
const url: string = `http://127.0.0.1:${(others.address() as AddressInfo).port}`;

test(
  "an approver sees another provider's flight in the way, and lets a higher priority displace it",
  async (site) => {
    const [pilot] = await Promise.all([site.user("pilot"), site.user("approver")]);
    await site.admin.POST("/api/v1/devices", { body: { id: "d1", kind: "drone", ownerId: "pilot" } });
    const volumes = [{ geometry: { type: "Point" as const, coordinates: [113.937, 22.52] }, radiusM: 250, start, end }];
    await pilot.POST("/api/v1/plans", { body: { id: "rescue", deviceId: "d1", priority: 10, volumes } });
    await site.settled();

    const page = await site.visit("/approvals?plan=rescue", "approver");
    await page.getByText("Not shown").waitFor();
    await page.getByRole("checkbox", { name: "Shares airspace with a flight of another provider" }).check();
    await inspect(page, "approvals-other-provider");
    await page.getByRole("region", { name: "Details" }).getByRole("button", { name: "Approve", exact: true }).first().click();
    await page.getByRole("dialog").getByLabel("Reason").fill("A missing child");
    await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
    await vi.waitFor(async () => {
      const { data } = await site.admin.GET("/api/v1/plans/{id}", { params: { path: { id: "rescue" } } });
      expect(data?.approval?.overridden).toEqual([{ id: theirs.id, version: 1 }]);
    }, 10_000);
    await page.goto(new URL("plans?plan=rescue", page.url()).href);
    await page.getByText("Shown as accepted").waitFor();
  },
  { flags: ["--utm-dss", url, "--utm-auth", url, "--utm-base-url", "http://127.0.0.1", "--webhook-allow", "127.0.0.1/32"] },
);
