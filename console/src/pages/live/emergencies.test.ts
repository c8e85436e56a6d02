import { expect, inspect, test, type Site } from "@rig";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";

// West of 113.95°E the ground is 100 m high, and to the east it rises 12 m in each thousandth of a degree.
const terrain = mkdtempSync(join(tmpdir(), "skyledger-terrain-"));
const tile = Buffer.alloc(2 * 1201 * 1201);
for (let i = 0; i < 1201 * 1201; i++) tile.writeInt16BE(100 + 10 * Math.max(0, (i % 1201) - 1140), 2 * i);
writeFileSync(join(terrain, "N22E113.hgt"), tile);
afterAll(() => rmSync(terrain, { recursive: true }));

const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString();
const around = (lng: number) => ({ geometry: { type: "Point" as const, coordinates: [lng, 22.5] }, radiusM: 200 });
const aloft = (lng: number, alt = 50) => ({ ts: Date.now(), lng, lat: 22.5, alt, altRef: "agl" as const, airborne: true });

async function pilotOf(site: Site, ...drones: string[]) {
  await site.user("approver");
  const pilot = await site.user("pilot");
  for (const id of drones) await site.admin.POST("/api/v1/devices", { body: { id, kind: "drone", ownerId: "pilot" } });
  return pilot;
}

test("an approver closes an area, its pilot confirms and leaves, and other aircraft show", async (site) => {
  const { admin } = site;
  await pilotOf(site, "quad");
  await admin.PATCH("/api/v1/tenants/{id}", { params: { path: { id: "default" } }, body: { requirePlan: false, proximity: true } });
  // They go on reporting, since an aircraft that falls silent leaves the picture.
  let lng = 113.94;
  async function report() {
    await admin.POST("/api/v1/telemetry", { body: { deviceId: "quad", ...aloft(lng) } });
    const stray = { aircraftId: "stray", ...aloft(113.94028, 55), lat: 22.50025 };
    await admin.POST("/api/v1/traffic", { body: [stray, { aircraftId: "heli", crewed: true, ...aloft(113.932, 900), heading: 60 }] });
  }
  let reported = report();
  const timer = setInterval(() => (reported = reported.then(report)), 5000);
  onTestFinished(() => (clearInterval(timer), reported));
  await reported;
  await site.settled();

  const [desk, pilot] = await Promise.all([site.visit("/live", "approver"), site.visit("/live", "pilot")]);
  await pilot.getByText("an unidentified drone 40 m to the north-east, 5 m above").waitFor();
  await desk.getByRole("group", { name: "Layers" }).getByText("Crewed aircraft").waitFor();
  await desk.getByRole("button", { name: "stray" }).click();
  await desk.getByRole("region", { name: "Details" }).getByText("55 m AGL").waitFor();
  expect(await pilot.getByRole("button", { name: "Close an area" }).count()).toBe(0);

  await desk.getByRole("button", { name: "Close an area" }).dblclick();
  await desk.getByLabel("Name (optional)").fill("A fire");
  const map = (await desk.locator("canvas").boundingBox())!;
  await desk.mouse.dblclick(map.x + map.width / 2 + 60, map.y + map.height / 2 + 20);
  const board = desk.getByRole("region", { name: "Whom it concerns" });
  await board.getByText("1 told · 0 confirmed · 0 left").waitFor();
  expect((await admin.GET("/api/v1/fences")).data!.items).toMatchObject([{ name: "A fire", closure: true, radiusM: 500 }]);

  await pilot.getByText(/A fire · it is inside · the nearest way out is \d+ m to the (north-)?west/).waitFor();
  await pilot.getByRole("button", { name: "Show the area" }).click();
  await pilot.getByRole("heading", { name: "A fire" }).waitFor();
  await pilot.getByRole("button", { name: "Confirm" }).dblclick();
  await board.getByText("Confirmed by pilot").waitFor();
  await pilot.close();
  await inspect(desk, "closed-area");
  lng = 113.935;
  await (reported = reported.then(report));
  await board.getByText("1 told · 1 confirmed · 1 left").waitFor();
  await board.getByRole("button", { name: "Reopen" }).click();
  await desk.getByRole("dialog").getByRole("button", { name: "Reopen" }).click();
  await desk.getByText("A fire is open again").waitFor();
  expect((await admin.GET("/api/v1/fences")).data!.items).toMatchObject([{ status: "retired" }]);
});

test(
  "a flight gets more time and declares an emergency, a series is decided together, and a fence and the ground show what is in the way",
  async (site) => {
    const { admin } = site;
    const asPilot = await pilotOf(site, "quad", "hexa");
    const params = { path: { id: "roof" } };
    const read = async () => (await admin.GET("/api/v1/plans/{id}", { params })).data!;
    const times = { start: inMinutes(-1), end: inMinutes(30) };
    await asPilot.POST("/api/v1/plans", {
      body: { id: "roof", deviceId: "quad", purpose: "Roof survey", volumes: [{ ...around(113.94), ...times }] },
    });
    await admin.POST("/api/v1/plans/{id}/approve", { params, body: {} });
    await asPilot.POST("/api/v1/plans/{id}/start", { params, body: {} });
    await admin.POST("/api/v1/telemetry", {
      body: [
        { deviceId: "quad", ...aloft(113.9395, 20), ts: Date.now() - 9000 },
        { deviceId: "quad", ...aloft(113.94) },
      ],
    });
    await admin.POST("/api/v1/fences", {
      body: { kind: "no_fly", ...around(113.92), start: "2040-05-02T00:00:00Z", end: "2040-05-03T00:00:00Z" },
    });
    await site.settled();

    site.tolerate(/status of 404 .*\/latest\b/); // one drone has not reported yet
    const pilot = await site.visit("/plans?plan=roof", "pilot");
    const until = inMinutes(90).slice(0, 16);
    await pilot.getByRole("link", { name: "Change route or time" }).click();
    await pilot.getByLabel("Until").fill(until);
    await pilot.getByRole("button", { name: "Ask for the change" }).click();
    await pilot.getByRole("region", { name: "Change requested" }).waitFor();
    expect(Date.parse((await read()).end)).toBe(Date.parse(times.end));

    await pilot.getByRole("link", { name: "New plan" }).click();
    await pilot.getByLabel("Plan ID").fill("round");
    await pilot.getByLabel("Device").selectOption("hexa");
    site.tolerate(/status of 422 .*\/plans\/check$/); // between the two times, the window is years long
    await pilot.getByLabel("Until").fill("2040-05-01T09:00");
    await pilot.getByLabel("From", { exact: true }).fill("2040-05-01T08:00");
    await pilot.getByLabel("Coordinates").fill("113.92, 22.5");
    await pilot.getByLabel("Repeat").selectOption("On chosen days");
    await pilot.getByLabel("Thu").uncheck();
    await pilot.getByRole("button", { name: "Submit for approval" }).click();
    await pilot.getByRole("button", { name: "Cancel all days" }).waitFor();

    const desk = await site.visit("/approvals", "approver");
    const decide = async (name: string) => {
      await desk.getByRole("button", { name, exact: true }).click();
      await desk.getByRole("dialog").getByRole("button", { name }).click();
    };
    await desk.getByRole("link", { name: /round\s*4 days/ }).waitFor();
    await desk.getByRole("link", { name: /roof\s*Active, change pending/ }).click();
    await decide("Approve");
    await desk.getByText("The change to roof is approved").waitFor();
    expect(await read()).toMatchObject({ status: "active", end: `${until}:00Z`, purpose: "Roof survey" });
    await decide("Approve all days");
    await desk.getByRole("dialog", { name: "1 day is not decided" }).getByText("2 May 2040 · The airspace is not free.").waitFor();
    await pilot.getByRole("button", { name: "Cancel all days" }).click();
    await pilot.getByRole("dialog").getByRole("button", { name: "Cancel all days" }).click();
    await pilot.getByText("Series round is cancelled").waitFor();

    await desk.goto("/fences/edit");
    await desk.getByRole("button", { name: "Circle" }).click();
    await desk.getByLabel("Coordinates").fill("113.94, 22.5");
    await desk.getByRole("button", { name: "Plans displaced: 1 · Devices caught: 1" }).click();
    await desk.getByRole("region", { name: "What it would do" }).getByRole("link", { name: "roof" }).waitFor();

    const slope = {
      type: "LineString" as const,
      coordinates: [
        [113.945, 22.5],
        [113.96, 22.5],
      ],
    };
    await asPilot.POST("/api/v1/plans", {
      body: { id: "hill", deviceId: "hexa", volumes: [{ geometry: slope, radiusM: 20, ceiling: { m: 60, ref: "takeoff" }, ...times }] },
    });
    await site.settled();
    desk.on("dialog", (dialog) => dialog.accept());
    await desk.goto("/approvals?plan=hill");
    await desk.getByText(/^At 22\.\d+°N 113\.9(59|60)\d+°E$/).waitFor();
    // The plan's top meets the slope two thirds of the way along.
    const buried = desk.getByRole("figure", { name: "Ground profile" }).locator("path.conflict");
    await expect.poll(() => buried.evaluate((path: SVGPathElement) => Math.round(path.getBBox().x / 5) * 5)).toBe(65);
    await inspect(desk, "ground-profile");
    await desk.goto("/replay?plan=roof");
    await desk.getByRole("img", { name: "Flight and ground" }).waitFor();

    await pilot.goto("/plans?plan=roof");
    await pilot.getByRole("button", { name: "Declare emergency" }).click();
    await pilot.getByRole("dialog").getByRole("button", { name: "Declare emergency" }).click();
    await pilot.getByText("An emergency is declared for roof").waitFor();
    expect(await read()).toMatchObject({ emergency: { by: "pilot" } });
  },
  { flags: ["--terrain", terrain] },
);
