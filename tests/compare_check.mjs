// Holds `check` to the Khronos validator over folders of models: the same errors, at the same places.
//
//     node tests/compare_check.mjs PROGRAM FOLDER...
import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

const [program, ...folders] = process.argv.slice(2);

// The codes that the validator lacks, as the manual lists them.
const manual = readFileSync(new URL("../docs/check.md", import.meta.url), "utf8");
const ownCodes = new Set(manual.split("### Beyond the Khronos validator")[1].match(/(?<=^\| `)\w+/gm));

// The differences that docs/check.md gives, by who alone reports the error.
const isCompressed = (text) => /KHR_draco_mesh_compression|_meshopt_compression/.test(text);
const onlyTheirs = ({ code }, text) =>
  ["IMAGE_DATA_INVALID", "IMAGE_UNEXPECTED_EOS"].includes(code) ||
  (code === "MESH_PRIMITIVE_INVALID_ATTRIBUTE" && text.includes("KHR_gaussian_splatting")) ||
  (code === "MESH_PRIMITIVE_TOO_FEW_TEXCOORDS" && text.includes("KHR_texture_transform"));
const onlyOurs = ({ code }, text) =>
  ownCodes.has(code) ||
  ["NODE_MATRIX_NON_TRS", "SKIN_NO_COMMON_ROOT"].includes(code) ||
  (/^(ACCESSOR_|NON_REQUIRED_EXTENSION)/.test(code) && isCompressed(text));

const errorsOf = ({ issues }) => issues.messages.filter(({ severity }) => severity === 0);
const key = ({ code, pointer }) => `${code} ${pointer ?? ""}`;

function missingFrom(others, errors) {
  const known = new Set(others.map(key));
  return errors.filter((error) => !known.has(key(error)));
}

async function differences(path) {
  const bytes = readFileSync(path);
  const externalResourceFunction = (uri) => readFile(join(dirname(path), decodeURIComponent(uri)));
  const report = await validator.validateBytes(new Uint8Array(bytes), { externalResourceFunction, maxIssues: 0 });
  const run = spawnSync(program, ["check", path, "--json", "--root", dirname(dirname(path))], { maxBuffer: 1 << 30 });
  const ourReport = JSON.parse(run.stdout);
  const [theirs, ours, text] = [errorsOf(report), errorsOf(ourReport), bytes.toString("latin1")];
  // Sparse indices that are out of order give the two programs different values to judge.
  const isUnordered = theirs.some(({ code }) => code === "ACCESSOR_SPARSE_INDICES_NON_INCREASING");
  const isComparable = ({ code }) =>
    !(code in ourReport.issues.omitted) && !(isUnordered && code.startsWith("ACCESSOR_INDEX_"));
  return [
    ...missingFrom(ours, theirs).filter((e) => isComparable(e) && !onlyTheirs(e, text)).map((e) => `missed ${key(e)}`),
    ...missingFrom(theirs, ours).filter((e) => isComparable(e) && !onlyOurs(e, text)).map((e) => `only we report ${key(e)}`),
  ];
}

const models = folders.flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => /\.(gltf|glb)$/i.test(name))
    .map((name) => join(folder, name)),
);
let differing = 0;
for (const path of models) {
  const found = await differences(path);
  if (found.length > 0) {
    differing += 1;
    console.log(`${path}: ${found.length} differences: ${found.slice(0, 3).join("; ")}`);
  }
}
console.log(`${models.length - differing} of ${models.length} models agree`);
process.exitCode = models.length === 0 || differing > 0 ? 1 : 0;
