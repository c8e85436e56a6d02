import { rm, writeFile } from "node:fs/promises";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plugin } from "vite";

/** Replaces each file of the bundle by its gzip, which is what the binary embeds and sends. */
export const gzipBundle = (): Plugin => ({
  name: "gzip-bundle",
  async writeBundle({ dir = "" }, bundle) {
    for (const file of Object.keys(bundle).map((name) => join(dir, name))) {
      await writeFile(`${file}.gz`, gzipSync(readFileSync(file)));
      await rm(file);
    }
  },
});
