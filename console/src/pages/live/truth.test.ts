import { expect, inspect, test, type Site } from "@rig";

const [minuteMs, hourMs] = [60_000, 3_600_000];
const [inside, outside] = [
  { lng: 113.945, lat: 22.52 },
  { lng: 113.96, lat: 22.52 },
];

async function setUp({ admin, user }: Site, start: number) {
  await user("dispatcher");
  await admin.PATCH("/api/v1/tenants/{id}", { params: { path: { id: "default" } }, body: { requirePlan: false } });
  await admin.POST("/api/v1/devices", { body: ["survey", "courier"].map((id) => ({ id, kind: "drone" as const })) });
  const geometry = { type: "Point" as const, coordinates: [inside.lng, inside.lat] };
  await admin.POST("/api/v1/fences", {
    body: { id: "stadium", kind: "no_fly", geometry, radiusM: 300, start: new Date(start).toISOString() },
  });
}

test(
  "seven windows on an insecure origin all learn of an alert, and none says all clear unless it knows",
  async (site) => {
    await setUp(site, Date.now());
    const first = await site.visit("/account", "dispatcher");
    const context = first.context();
    const origin = site.url.replace("127.0.0.1", "duty-room.test");
    site.tolerate(/^outside request https?:\/\/duty-room\.test:/, /net::ERR_/);
    await context.addCookies((await context.cookies()).map((cookie) => ({ ...cookie, domain: "duty-room.test" })));
    await context.addInitScript(() => {
      const { start } = OscillatorNode.prototype;
      OscillatorNode.prototype.start = function (at) {
        document.body.dataset.chimes = String(Number(document.body.dataset.chimes ?? 0) + 1);
        start.call(this, at);
      };
    });
    await first.close();
    async function open(path: string) {
      const page = await context.newPage();
      await page.setViewportSize({ width: 720, height: 480 });
      await Promise.all([page.waitForResponse(/alerts\?.*status=cleared/), page.goto(origin + path)]);
      return page;
    }
    const windows = [];
    for (const path of ["/live", "/live", "/live", "/account", "/account", "/devices", "/rules"]) windows.push(await open(path));
    const [live, rules] = [windows[0]!, windows.at(-1)!];
    expect(await live.evaluate(() => isSecureContext)).toBe(origin.startsWith("https"));
    await live.getByText("All clear").waitFor();

    // While its reads hang, a window that has been told of an alert does not claim to know, and in the end it gives up.
    await live.route("**/alerts?*", () => {});
    await site.admin.POST("/api/v1/telemetry", { body: { deviceId: "survey", ts: Date.now(), ...inside, alt: 60 } });
    await rules.getByRole("log").getByText("survey: Fence breach").waitFor();
    for (const page of windows.slice(1)) await page.getByRole("link", { name: "1 critical" }).waitFor();
    await live.getByText("Not known yet").waitFor();
    expect(await live.getByText("All clear").count()).toBe(0);

    const chimes = () => rules.locator("body").getAttribute("data-chimes");
    expect(await chimes()).toBe("1");
    await rules.getByRole("button", { name: "Mute the alert sound" }).click();
    await site.admin.POST("/api/v1/telemetry", { body: { deviceId: "courier", ts: Date.now(), ...inside, alt: 90 } });
    await rules.getByRole("link", { name: "2 critical" }).waitFor();
    expect(await chimes()).toBe("1");

    await live.getByText("Connection lost").waitFor();
    await live.unrouteAll({ behavior: "ignoreErrors" });
    await live.getByRole("region", { name: "courier" }).waitFor();

    site.tolerate(/status of 401/);
    await rules.getByRole("button", { name: "Sign out" }).click();
    for (const page of windows) await page.getByText("No password, or forgotten it?").waitFor();
  },
  { flags: ["--silence-drone=1h"] },
);

test(
  "old alerts stay, old readings show their age, and an open tab keeps up with the server",
  async (site) => {
    const { admin } = site;
    const now = Date.now();
    await setUp(site, now - 48 * hourMs);
    const report = (...body: object[]) => admin.POST("/api/v1/telemetry", { body: body as never });
    await admin.POST("/api/v1/devices", { body: { id: "van", kind: "vehicle" } });
    await admin.POST("/api/v1/rules", {
      body: { name: "Cold chain", type: "METRIC_THRESHOLD", metric: "cargoC", above: 8, deviceKinds: ["vehicle"] },
    });

    // A breach of yesterday, and then over a thousand warnings that have cleared.
    const yesterday = now - 30 * hourMs;
    await report(
      ...[inside, outside, outside, outside].map((at, i) => ({ deviceId: "courier", ts: yesterday + i * 10_000, ...at, alt: 60 })),
    );
    await report(
      ...Array.from({ length: 2010 }, (_, i) => ({ deviceId: "van", ts: now - 20 * hourMs + i * 1000, battery: i % 2 ? 90 : 5 })),
    );
    // The van parks, and its battery runs down with no position.
    await report(
      { deviceId: "van", ts: now - 20 * minuteMs, ...outside, battery: 80 },
      { deviceId: "van", ts: now - 19 * minuteMs, ...outside, battery: 100 },
      { deviceId: "van", ts: now - minuteMs, battery: 10 },
      { deviceId: "survey", ts: now - 30.5 * minuteMs, ...outside, alt: 80 },
      { deviceId: "survey", ts: Date.now(), battery: 55 },
      { deviceId: "van", ts: Date.now(), metrics: { cargoC: 12.5 } },
    );
    await site.settled();

    const page = await site.visit("/account", "dispatcher");
    await page.addInitScript((slowMs) => {
      const { now } = Date;
      Date.now = () => now() - slowMs;
    }, 2 * hourMs);
    await page.goto("/live?device=survey&severity=critical");
    const [list, details] = [page.getByRole("complementary", { name: "Alerts" }), page.getByRole("region", { name: "Details" })];
    await list.getByRole("region", { name: "courier" }).getByText("Fence breach").waitFor();
    await details.getByText(/^Was airborne 3\d min/).waitFor();
    await details.getByText(/^\s*80 m 3\d min/).waitFor();
    await details.getByText(/^\s*55% (now|\d+ sec|\d min)/).waitFor();
    await details.getByText("Registered pilots").waitFor();
    await inspect(page, "live-old");
    await list.getByRole("button", { name: "List older ones" }).click();
    await list.getByRole("button", { name: "Warning 1007" }).click();
    await list.getByText("Rule: Cold chain · cargoC 12.5").waitFor();

    // A page that could not be fetched opens by itself after the outage.
    site.tolerate(/net::ERR_/, /Failed to fetch dynamically|Unable to preload/);
    await page.context().setOffline(true);
    await page.getByRole("link", { name: "Devices" }).click();
    await page.getByText("The page opens by itself").waitFor();
    await page.context().setOffline(false);
    await page.getByRole("link", { name: "van" }).click();

    await page.getByLabel("Metric", { exact: true }).selectOption("Battery");
    const chart = page.getByRole("img", { name: "Battery" });
    await chart.getByText("10%").first().waitFor();
    await page.getByLabel("Period").selectOption("Choose a period");
    await page.getByLabel("To", { exact: true }).fill(new Date(now - 10 * hourMs).toISOString().slice(0, 16));
    await chart.getByText("90%").first().waitFor();
    await inspect(page, "device-history");

    await page.getByRole("link", { name: "Reports" }).click();
    await page.getByRole("button", { name: "Export" }).waitFor();
    await admin.PATCH("/api/v1/tenants/{id}", { params: { path: { id: "default" } }, body: { timeZone: "Asia/Tokyo" } });
    await admin.PATCH("/api/v1/users/{id}", { params: { path: { id: "dispatcher" } }, body: { roles: ["admin"] } });
    await page.getByRole("banner").getByText("Asia/Tokyo").waitFor();
    await page.getByRole("link", { name: "Settings" }).click();

    // Another admin's change joins what is being typed, and both are kept.
    await page.getByLabel("Time zone").fill("Europe/Paris");
    await admin.PATCH("/api/v1/tenants/{id}", { params: { path: { id: "default" } }, body: { autoApprove: true } });
    await page.getByRole("checkbox", { name: "Approve plans with no conflict", checked: true }).waitFor();
    await page.getByRole("button", { name: "Save policy" }).click();
    await page.getByRole("banner").getByText("Europe/Paris").waitFor();
    expect((await admin.GET("/api/v1/tenants/{id}", { params: { path: { id: "default" } } })).data).toMatchObject({ autoApprove: true });
  },
  { flags: ["--silence-drone=1h"] },
);
