import { expect, inspect, switchLanguage, test } from "@rig";
import { readFile } from "node:fs/promises";

const csv = (...lines: string[]) => ({ name: "upload.csv", mimeType: "text/csv", buffer: Buffer.from(lines.join("\r\n")) });

test("an admin imports, finds, approves and equips a device, and gets its log back as a track", async (site) => {
  site.tolerate(/status of 404 .*\/latest\b/, /status of 409/); // no point yet; a plate that is taken
  const pilot = await site.user("pilot");
  await pilot.POST("/api/v1/devices", { body: { id: "quad", kind: "drone", model: "<b>Heron</b>", ground: { m: 12, ref: "amsl" } } });
  const stored = async () => (await site.admin.GET("/api/v1/devices/{id}", { params: { path: { id: "quad" } } })).data!;
  await site.settled();
  const page = await site.visit("/devices", "admin");
  const dialog = page.getByRole("dialog");
  const press = (name: string) => dialog.getByRole("button", { name, exact: true }).click();

  await page.getByRole("button", { name: "Import CSV" }).click();
  await dialog
    .locator("input[type=file]")
    .setInputFiles(csv("id,kind,plate", ...Array.from({ length: 150 }, (_, i) => `van-${i},vehicle,粤B${1000 + i}`)));
  await press("Import");
  await dialog.getByText("150 created, 0 updated, 0 unchanged.").waitFor();
  await press("Close");
  await page.getByRole("button", { name: "Show more (51 left)" }).waitFor();
  await page.getByLabel("Search").fill("粤b1149");
  await expect.poll(() => page.getByRole("table").getByRole("link").allTextContents()).toEqual(["van-149"]);
  await page.getByLabel("Search").fill("<b>heron");
  await page.getByRole("link", { name: "quad" }).click();

  await page.getByRole("button", { name: "Approve" }).click();
  await dialog.getByLabel("Reason").fill("Papers seen");
  await press("Approve");
  await page.getByRole("definition").getByText("Papers seen").waitFor();

  await page.getByRole("button", { name: "Edit" }).click();
  await dialog.getByLabel("Plate").fill("粤B1000");
  await press("Save");
  await dialog.getByRole("alert").getByText("Another device has this identifier.").waitFor();
  await switchLanguage(page, "zh-CN");
  await expect.poll(() => dialog.getByRole("alert").textContent()).toMatch(/^此标识已被其他设备使用。.*粤B1000/);
  await switchLanguage(page, "en-GB");
  await dialog.getByLabel("Plate").clear();
  await dialog.locator("summary").click();
  await dialog.getByLabel("Ground height (m)").clear();
  await dialog.getByLabel("Remote ID").fill("1581F5FHD");
  await dialog.getByLabel("MAVLink", { exact: true }).fill("7");
  await dialog.getByLabel("JT/T 808").fill("13800138000");
  await dialog.getByLabel("UTC offset").fill("+05:30");
  await dialog.getByLabel("Terminal's coordinates").selectOption("GCJ-02");
  await press("Save");
  await page.getByRole("definition").getByText("1581F5FHD").waitFor();
  await site.settled();
  expect(await stored()).toMatchObject({ status: "active", ownerId: "pilot", identifiers: { remoteId: "1581F5FHD" } });
  expect(await stored()).not.toHaveProperty("ground");
  expect((await stored()).jt808).toEqual({ utcOffset: "+05:30", crs: "gcj02" });

  await page.getByRole("button", { name: "Set key" }).click();
  await dialog.getByLabel("Passphrase").fill("as on the autopilot");
  await press("Save");
  await page.getByText("Only frames signed with its key").waitFor();
  await page.getByRole("button", { name: "Remove" }).click();
  await press("Remove");
  await page.getByText("It has no key").waitFor();

  await page.getByRole("button", { name: "Issue a token" }).click();
  await dialog.getByLabel("Name").fill("Ground station");
  await press("Issue a token");
  const headers = { Authorization: `Bearer ${await dialog.getByLabel("Token").inputValue()}` };
  expect(await (await fetch(`${site.url}/api/v1/me`, { headers })).json()).toMatchObject({ deviceId: "quad" });
  await press("Close");
  await page.getByRole("button", { name: "Revoke token Ground station" }).click();
  await press("Revoke");
  await page.getByText("No tokens.").waitFor();
  expect((await fetch(`${site.url}/api/v1/me`, { headers })).status).toBe(401);

  const rows = [0, 1, 2].map((i) => `2024-05-01 08:0${i}:07,22.5,113.90${i},30,${12 - i},${40 + i}`);
  await page.getByRole("button", { name: "Import a log" }).click();
  await dialog.locator("input[type=file]").setInputFiles(csv("time,lat,lng,alt,battery,temperature", ...rows));
  await dialog.getByLabel("Time zone").fill("Asia/Shanghai");
  await press("Import");
  await dialog.getByText("Points accepted: 3, from 1 May 2024, 00:00:07").waitFor();
  await site.settled();
  await press("Close");
  await page.getByRole("img", { name: "Height" }).waitFor();
  await page.getByLabel("Metric", { exact: true }).selectOption("temperature");
  await page.getByRole("img", { name: "temperature" }).waitFor();
  await page.getByRole("table", { name: "Last alarms" }).getByText("Low battery").waitFor();
  await inspect(page, "device");

  await page.getByRole("button", { name: "Export track" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
  expect(download.suggestedFilename()).toBe("quad.gpx");
  expect((await readFile(await download.path(), "utf8")).match(/<trkpt /g)).toHaveLength(3);
  await press("Close");

  await page.getByRole("main").getByRole("link", { name: "Devices" }).click();
  await page.reload();
  expect(await page.getByLabel("Search").inputValue()).toBe("<b>heron");
  await page.getByRole("button", { name: "Register a device" }).click();
  await dialog.getByLabel("ID", { exact: true }).fill("mast");
  await dialog.getByLabel("Kind").selectOption("Equipment");
  await inspect(page, "register-device");
  await press("Register");
  await page.getByRole("definition").getByText("Equipment").waitFor();
});
