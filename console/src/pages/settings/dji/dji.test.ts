import { expect, inspect, password, test } from "@rig";
import { once } from "node:events";
import { connect } from "node:net";

type Call = [name: string, ...values: string[]];
interface Controller {
  calls: Call[];
  aircraft: string;
}

/** Stands in for DJI Pilot 2's bridge as DJI documents it: each call answers with JSON text, and fails before the licence is verified. */
function installBridge() {
  const controller: Controller = { calls: [], aircraft: "" };
  let verified = false;
  const answer = (name: string, ...values: string[]) => {
    controller.calls.push([name, ...values]);
    if (name === "platformVerifyLicense") verified = values.join() === "140001,the-key,the-licence";
    const data = { platformGetRemoteControllerSN: "RC7", platformGetAircraftSN: controller.aircraft }[name];
    return JSON.stringify(verified ? { code: 0, data } : { code: 615000, message: "not verified" });
  };
  Object.assign(window, { controller, djiBridge: new Proxy({}, { get: (_, name: string) => answer.bind(null, name) }) });
}

/** Signs in by MQTT 3.1.1 and publishes at QoS 1. Returns the broker's answers. */
async function publish(settings: Record<string, string>, topic: string, message: object) {
  const text = (value = "") => [0, value.length, ...Buffer.from(value)];
  const packet = (type: number, body: number[]) => [type, (body.length & 127) | 128, body.length >> 7, ...body];
  const { hostname, port } = new URL(settings.host!);
  const socket = connect(Number(port), hostname);
  socket.end(
    Buffer.from([
      ...packet(0x10, [...text("MQTT"), 4, 0xc2, 0, 0, ...text("RC7"), ...text(settings.username), ...text(settings.password)]),
      ...packet(0x32, [...text(topic), 0, 1, ...Buffer.from(JSON.stringify(message))]),
    ]),
  );
  let answers = "";
  await once(
    socket.on("data", (data) => (answers += data.toString("hex"))),
    "close",
  );
  return answers;
}

test(
  "an admin sets the DJI app, and a pilot's controller and aircraft come online through the page for Pilot 2",
  async (site) => {
    const settings = await site.visit("/settings", "admin");
    await settings.getByLabel("App ID").fill("140001");
    await settings.getByLabel("App key").fill("the-key");
    await settings.getByLabel("App basic licence").fill("the-licence");
    await settings.getByRole("button", { name: "Save DJI app" }).click();
    const address = await settings.getByLabel("Page for DJI Pilot 2").inputValue();
    expect(await settings.getByLabel("App key").inputValue()).toBe("");
    await inspect(settings, "settings-dji");

    await site.user("pilot");
    const page = await site.visit(address, "pilot");
    await page.getByText("Open this page in DJI Pilot 2").waitFor();
    await page.context().clearCookies();
    await page.addInitScript(installBridge);
    await page.reload();
    await page.getByLabel("User", { exact: true }).fill("pilot");
    await page.getByLabel("Password").fill(password);
    await page.getByRole("button", { name: "Sign in and connect" }).click();
    await page.getByText("No aircraft is connected").waitFor();

    const calls = () => page.evaluate<Call[]>("controller.calls");
    const loaded = async () =>
      JSON.parse((await calls()).find(([name]) => name === "platformLoadComponent")![2]!) as Record<string, string>;
    const thing = await loaded();
    expect(thing.host).toBe(await settings.getByLabel("MQTT address for a dock").inputValue());
    await page.evaluate(`${thing.connectCallback}(true); controller.aircraft = "M30A"`);
    await page.getByText("Connected to default").waitFor();
    await page.getByText("Reporting for M30A. It is not approved").waitFor();
    expect((await calls()).filter(([name]) => name.startsWith("platformSet"))).toEqual([
      ["platformSetWorkspaceId", expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/)],
      ["platformSetInformation", "Skyledger", "default", "pilot"],
    ]);

    const osd = { timestamp: Date.now(), gateway: "RC7", data: { longitude: 8.5, latitude: 47.5 } };
    expect(await publish(thing, "thing/product/M30A/osd", osd)).toBe("2002000040020001");
    await site.settled();
    expect((await site.admin.GET("/api/v1/devices/{id}/latest", { params: { path: { id: "M30A" } } })).data!.lng).toBe(8.5);

    // The controller keeps its token until that is revoked.
    await page.reload();
    await page.getByText("No aircraft is connected").waitFor();
    expect((await loaded()).password).toBe(thing.password);
    const { tokens } = (await site.admin.GET("/api/v1/devices/{id}", { params: { path: { id: "RC7" } } })).data!;
    await site.admin.POST("/api/v1/devices/{id}/tokens/{tokenId}/revoke", { params: { path: { id: "RC7", tokenId: tokens![0]!.id } } });
    await site.settled();
    await page.reload();
    await page.getByText("No aircraft is connected").waitFor();
    expect((await loaded()).password).not.toBe(thing.password);

    await settings.getByLabel("App key").fill("a wrong key");
    await settings.getByLabel("App basic licence").fill("the-licence");
    await settings.getByRole("button", { name: "Save DJI app" }).click();
    await expect.poll(() => settings.getByLabel("App key").inputValue()).toBe("");
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText("DJI Pilot 2 refused platformVerifyLicense: not verified").waitFor();
    await page.getByRole("button", { name: "Disconnect and sign out" }).click();
    await page.getByLabel("Password").waitFor();

    await settings.goto("/devices/M30A");
    await settings.getByRole("button", { name: "Edit" }).click();
    await settings.getByLabel("Docks and controllers").fill("");
    await settings.getByRole("button", { name: "Save" }).click();
    await settings.getByRole("dialog").waitFor({ state: "hidden" });
    expect(await publish(await loaded(), "thing/product/M30A/osd", osd)).toBe("20020000");
  },
  { flags: ["--mqtt-listen", "127.0.0.1:0"] },
);
