// Holds `convert` to the Khronos validator and to three.js: compare_convert.mjs BINARY PATH...
// A folder stands for the models below it. Those that `convert` refuses are listed and counted.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import validator from "gltf-validator";
import { MeshoptDecoder } from "meshoptimizer";
import { AnimationMixer, Matrix4, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const MODES = [[], ["--dequantize"], ["--quantize"], ["--compress", "meshopt"], ["--quantize", "--compress", "meshopt"]];
const [MOST_CLIPS, FRACTION] = [2, 0.37];
const [binary, ...paths] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "convert-"));

function convert(input, name, options) {
  const output = join(folder, name);
  const run = spawnSync(binary, ["convert", input, "-o", output, "--json", ...options], { encoding: "utf8" });
  if (run.status !== 0) throw Object.assign(new Error(run.stderr.trim()), { isRefusal: run.status === 1 });
  return { output, bytes: readFileSync(output), report: JSON.parse(run.stdout) };
}

// The codes of the validator's errors. Images are copied as they are, so theirs are left out.
async function errorCodes(path) {
  const externalResourceFunction = async (uri) => readFileSync(join(dirname(path), decodeURIComponent(uri)));
  const { issues } = await validator.validateBytes(readFileSync(path), { externalResourceFunction, maxIssues: 0 });
  const isOfImage = ({ pointer }) => /^\/(images|textures)\//.test(pointer ?? "");
  return new Set(issues.messages.filter((it) => it.severity === 0 && !isOfImage(it)).map(({ code }) => code));
}

// The corners of everything that three.js draws, at rest and in some animations, sorted on each axis.
async function poses(bytes) {
  const withoutMaterials = ({ json }) => ({
    name: "without materials",
    beforeRoot: () => json.meshes?.forEach((mesh) => mesh.primitives.forEach((it) => delete it.material)),
  });
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register(withoutMaterials);
  const { scene, animations } = await loader.parseAsync(new Uint8Array(bytes).buffer, "");
  if (!scene) return [];
  return [null, ...animations.slice(0, MOST_CLIPS)].map((clip) => {
    const mixer = new AnimationMixer(scene);
    if (clip) mixer.clipAction(clip).play().getMixer().setTime(FRACTION * clip.duration);
    scene.updateMatrixWorld(true);
    const axes = corners(scene);
    mixer.stopAllAction();
    return axes;
  });
}

function corners(scene) {
  const [axes, point] = [[[], [], []], new Vector3()];
  scene.traverse((object) => {
    const { index, attributes } = object.geometry ?? {};
    if (!attributes?.position) return;
    const at = (_, i) => (object.isMesh ? object.getVertexPosition(i, new Vector3()) : new Vector3().fromBufferAttribute(attributes.position, i));
    const vertices = Array.from({ length: attributes.position.count }, at);
    const instance = (_, i) => object.getMatrixAt(i, new Matrix4()).premultiply(object.matrixWorld);
    for (const matrix of object.isInstancedMesh ? Array.from({ length: object.count }, instance) : [object.matrixWorld]) {
      for (const vertex of index ? Array.from(index.array, (i) => vertices[i]).filter(Boolean) : vertices) {
        point.copy(vertex).applyMatrix4(matrix);
        axes.forEach((values, axis) => values.push(point.getComponent(axis)));
      }
    }
  });
  return axes.map((values) => Float64Array.from(values).sort());
}

// If no corner moves further than the bound, no sorted coordinate does.
function compare(before, after, bound) {
  before.forEach((axes, pose) => {
    const largest = Math.max(...axes.flatMap((values) => [values[0] ?? 0, values.at(-1) ?? 0]).map(Math.abs));
    axes.forEach((values, axis) => {
      const others = after[pose][axis];
      if (values.length !== others.length) throw new Error(`three.js draws ${others.length} corners, not ${values.length}`);
      const moved = values.reduce((most, value, i) => Math.max(most, Math.abs(value - others[i])), 0);
      if (moved > bound + 1e-7 * largest) throw new Error(`in pose ${pose}, three.js moves a corner by ${moved}, over ${bound}`);
    });
  });
}

async function check(path) {
  const [original, plain] = [readFileSync(path), convert(path, "plain.glb", [])];
  // The validator sees neither into compressed data, nor past some faults to the values behind them.
  const known = await errorCodes(path);
  const isCompressed = /_(mesh|meshopt)_compression/.test(original.toString("latin1"));
  const isOfValues = (code) => /^ACCESSOR_(VECTOR3_NON_UNIT|WEIGHTS_|INVALID_SIGN|JOINTS_|NON_CLAMPED|ANIMATION_)/.test(code);
  const mayBeHidden = known.size > 0 ? () => true : (code) => isCompressed && isOfValues(code);
  for (const code of [...(await errorCodes(plain.output))].filter((code) => !known.has(code) && mayBeHidden(code))) {
    console.log(`NOTE ${path}: a plain copy shows ${code}, which the validator could not see before`);
    known.add(code);
  }
  // Here three.js can neither fetch files nor start the workers that decode Draco.
  const isLoadable = original.toString("latin1", 0, 4) === "glTF" && !/draco_mesh|"uri"/.test(original.toString("latin1"));
  const before = await poses(isLoadable ? original : plain.bytes);

  for (const options of MODES) {
    try {
      const { output, bytes, report } = convert(path, "once.glb", options);
      const added = [...(await errorCodes(output))].filter((code) => !known.has(code));
      if (added.length) throw new Error(`the validator finds ${added.join(", ")}`);
      compare(before, await poses(bytes), report.errors.position);
      if (!convert(output, "twice.glb", options).bytes.equals(bytes)) throw new Error("converting again changes it");
    } catch (error) {
      throw new Error(`${options.join(" ")}: ${error.message}`);
    }
  }
}

const below = (path) => readdirSync(path, { recursive: true }).filter((name) => /\.(glb|gltf|vrm)$/.test(name)).sort();
const files = paths.flatMap((path) => (statSync(path).isDirectory() ? below(path).map((name) => join(path, name)) : path));
const counts = { passed: 0, failed: 0, refused: 0 };
console.warn = () => {}; // three.js remarks on each extension that it does not know.
for (const path of files) {
  try {
    await check(path);
    counts.passed++;
  } catch (error) {
    console.log(`${error.isRefusal ? "REFUSED" : "FAIL"} ${path}: ${error.message}`);
    counts[error.isRefusal ? "refused" : "failed"]++;
  }
}
rmSync(folder, { recursive: true });
console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.refused} refused`);
process.exitCode = Number(counts.failed > 0 || counts.passed === 0);
