import { expect, inspect, test } from "@rig";
import { BlobWriter, TextReader, ZipWriter } from "@zip.js/zip.js";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const sheet = (day: number) => `time,lat,lng,alt\n2024-05-0${day}T08:00:07Z,22.5,113.9,30\n2024-05-0${day}T08:00:09Z,22.5,113.901,30\n`;
const subtitles = "1\n00:00:00,000 --> 00:00:01,000\n2024.05.03 16:00:07\nGPS(113.9,22.5,16) BAROMETER:30\n";
const file = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text, "latin1") });

test("an admin imports a folder of logs, OpenAir zones and a drawn route", async (site) => {
  site.tolerate(/status of 404 .*\/latest\b/, /status of 422/); // no point yet; files that need to be told more
  await site.admin.POST("/api/v1/devices", { body: { id: "quad", kind: "drone" } });
  await site.settled();
  const folder = await mkdtemp(join(tmpdir(), "skyledger-logs-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const zip = new ZipWriter(new BlobWriter());
  await zip.add("may/2.csv", new TextReader(sheet(2)));
  await zip.add("__MACOSX/may/._2.csv", new TextReader("x"));
  const contents = {
    "1.csv": sheet(1),
    "DJI_3.SRT": subtitles,
    "DJI_3.MP4": "x",
    "old.zip": Buffer.from(await (await zip.close()).arrayBuffer()),
  };
  for (const [name, content] of Object.entries(contents)) await writeFile(join(folder, name), content);

  const page = await site.visit("/devices/quad", "admin");
  const dialog = page.getByRole("dialog");
  const press = (name: string) => dialog.getByRole("button", { name, exact: true }).click();
  await page.getByRole("button", { name: "Import a log" }).click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Choose a folder")]);
  await chooser.setFiles(folder);
  await dialog.getByText("3 logs", { exact: true }).waitFor();
  await dialog.getByText("are left out: 1.").waitFor();
  await press("Import");
  await dialog.getByText("2 of 3 logs imported, with 4 points.").waitFor();
  await dialog.getByText("give the time zone above").waitFor();
  await inspect(page, "import-logs");
  await dialog.getByLabel("Time zone").fill("Asia/Shanghai");
  await press("Import");
  await dialog.getByText("3 of 3 logs imported, with 5 points.").waitFor();
  await site.settled();
  const imports = (await site.admin.GET("/api/v1/devices/{id}/imports", { params: { path: { id: "quad" } } })).data!.items;
  expect(imports.map(({ filename }) => filename)).toEqual(["DJI_3.SRT", "2.csv", "1.csv"]);

  await page.goto(new URL("/fences/import", page.url()).href);
  await page.locator("input[type=file]").setInputFiles(file("air.txt", "AC R\nAN Zürich\nV X=47:22:00 N 008:32:00 E\nDC 1\n"));
  await page.getByText("give its character set above").waitFor();
  await page.getByLabel("Character set").fill("windows-1252");
  await page.keyboard.press("Tab");
  await page.getByText("New 1").waitFor();
  await inspect(page, "import-openair");
  await page.getByRole("button", { name: "Import 1 zone" }).click();
  await page.getByRole("link", { name: "Zürich" }).waitFor();

  await page.getByRole("link", { name: "Plans" }).click();
  await page.getByRole("link", { name: "New plan" }).click();
  const route = '<gpx><rte><rtept lat="22.5" lon="113.9"/><rtept lat="22.51" lon="113.91"/></rte></gpx>';
  await page.locator("input[type=file]").setInputFiles(file("survey.gpx", route));
  await page.getByText("say above how high the route is flown").waitFor();
  await page.getByLabel("Route flown above").fill("70");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Corridor", pressed: true }).waitFor();
  await inspect(page, "import-route");
  await page.getByRole("button", { name: "Submit for approval" }).click();
  const ceilings = async () => (await site.admin.GET("/api/v1/plans")).data!.items.map(({ volumes }) => volumes[0]?.ceiling);
  await expect.poll(ceilings).toEqual([{ m: 80, ref: "agl" }]);
});
