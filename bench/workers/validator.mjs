// The Khronos validator's side of the check job.
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import validator from "gltf-validator";
import { measure, serve } from "./protocol.mjs";

async function validate(path) {
  return validator.validateBytes(await readFile(path), {
    // Listing every unused UV set would slow it down for nothing.
    ignoredIssues: ["UNUSED_OBJECT"],
    externalResourceFunction: async (uri) => readFile(new URL(uri, pathToFileURL(path))),
  });
}

const describe = (report) => ({ errors: report.issues.numErrors });

await serve((path) => measure(() => validate(path), describe));
