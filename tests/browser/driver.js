// Runs upload plans in WebGL 2 for gltf-geom-drivers. Each line of input names a folder that holds
// a plan. The answer is received.bin in that folder, and a line of output.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { launch } from "./chromium.js";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const names = ["receive.vert", "scatter.vert", "count.frag"];
const shaders = Object.fromEntries(names.map((name) => [name, readFileSync(beside(name), "utf8")]));

const browser = await launch();
const page = await browser.newPage();
await page.addScriptTag({ path: beside("probe.js") });

for await (const folder of createInterface({ input: process.stdin })) {
  const read = (name, encoding) => readFileSync(join(folder, name), encoding);
  const job = {
    shaders,
    layout: read("layout.json", "utf8"),
    geometry: read("geometry.bin", "base64"),
    lists: read("lists.json", "utf8"),
    corners: read("lists.bin", "base64"),
  };
  try {
    const parts = await page.evaluate((job) => probe(job), job);
    writeFileSync(join(folder, "received.bin"), Buffer.concat(parts.map((part) => Buffer.from(part, "base64"))));
    console.log("done");
  } catch (error) {
    console.log(JSON.stringify(error.message));
  }
}
await browser.close();
