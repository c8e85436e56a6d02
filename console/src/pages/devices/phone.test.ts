import { expect, inspect, test } from "@rig";

test(
  "an admin sets up a phone, and each app reports with what the page shows",
  async (site) => {
    site.tolerate(/status of 404 .*\/latest\b/); // no point yet
    const path = { id: "courier" };
    await site.admin.POST("/api/v1/devices", {
      body: { ...path, kind: "vehicle", identifiers: { imei: "350000000000022", osmand: "123456" } },
    });
    await site.settled();
    const page = await site.visit("/devices/courier", "admin");
    const shown = (label: string) => page.getByLabel(label, { exact: true }).inputValue();

    await page.getByText("so it is not shown").waitFor();
    await page.getByRole("button", { name: "New identifier" }).click();
    await page.getByRole("button", { name: "Make an identifier" }).click();
    await expect.poll(() => shown("Device identifier")).toMatch(/^[0-9a-z]{20}$/);
    await page.getByText("A phone cannot reach this address").waitFor();
    await inspect(page, "devices-phone");

    const url = await shown("Server URL");
    const post = async (to: string, body: string) => (await fetch(to, { method: "POST", body })).status;
    expect(await post(url, "id=123456&lat=1&lon=1")).toBe(404);
    expect(await post(url, `id=${await shown("Device identifier")}&timestamp=1700000001&lat=1&lon=1`)).toBe(200);
    await page.getByRole("button", { name: "OwnTracks" }).click();
    expect(await post(await shown("Server URL"), JSON.stringify({ _type: "location", tst: 1700000002, lat: 2, lon: 2 }))).toBe(200);
    await page.getByRole("button", { name: "GPSLogger" }).click();
    const filled = (await shown("Server URL")).replace("%TIMESTAMP", "1700000003").replaceAll(/%[A-Z]+/g, "3");
    expect((await fetch(filled)).status).toBe(200);
    const track = async () => (await site.admin.GET("/api/v1/devices/{id}/track", { params: { path } })).data?.items;
    await expect.poll(track).toMatchObject([{ lat: 1 }, { lat: 2 }, { lat: 3, speed: 3 }]);

    await page.getByRole("button", { name: "Edit" }).click();
    await page.getByLabel("GT06 box's UTC offset").fill("+08:00");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByRole("definition").getByText("+08:00").waitFor();
    await site.settled();
    const { data: stored } = await site.admin.GET("/api/v1/devices/{id}", { params: { path } });
    expect(stored).toMatchObject({ gt06: { utcOffset: "+08:00" }, identifiers: { imei: "350000000000022" } });
  },
  { flags: ["--osmand=127.0.0.1:0"] },
);
