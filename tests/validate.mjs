// For each file named, prints a line with the Khronos validator's errors and warnings, as JSON.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";

for (const path of process.argv.slice(2)) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)));
  console.log(JSON.stringify(issues.messages.filter(({ severity }) => severity <= 1)));
}
