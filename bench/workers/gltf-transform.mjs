// glTF-Transform's side of the codecs job: every attribute as f32, and indices as u32.
import { io } from "./codecs.mjs";
import { measure, serve } from "./protocol.mjs";

const DIVISORS = { 5120: 127, 5121: 255, 5122: 32767, 5123: 65535 };

function toFloats(accessor) {
  const stored = accessor.getArray();
  const floats = stored instanceof Float32Array ? stored : new Float32Array(stored);
  if (accessor.getNormalized()) {
    const divisor = DIVISORS[accessor.getComponentType()];
    for (let i = 0; i < floats.length; i++) floats[i] = Math.max(floats[i] / divisor, -1);
  }
  return floats;
}

function toIndices(accessor) {
  const stored = accessor.getArray();
  return stored instanceof Uint32Array ? stored : new Uint32Array(stored);
}

// glTF-Transform knows meshopt only by its EXT name, but its decoder reads KHR streams too.
async function read(path) {
  const [KHR, EXT] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
  const { json, resources } = await io.readAsJSON(path);
  if (json.extensionsUsed?.includes(KHR)) {
    for (const list of ["extensionsUsed", "extensionsRequired"]) {
      json[list] = json[list]?.map((name) => (name === KHR ? EXT : name));
    }
    for (const { extensions } of [...json.buffers, ...json.bufferViews]) {
      if (extensions?.[KHR]) extensions[EXT] = extensions[KHR];
    }
  }
  return io.readJSON({ json, resources });
}

async function decode(path) {
  const root = (await read(path)).getRoot();
  const decoded = new Map();
  const once = (convert) => (accessor) =>
    decoded.get(accessor) ?? decoded.set(accessor, convert(accessor)).get(accessor);
  const primitives = root.listMeshes().flatMap((mesh) => mesh.listPrimitives());
  const holders = primitives.flatMap((primitive) => [primitive, ...primitive.listTargets()]);
  return {
    floats: holders.flatMap((holder) => holder.listAttributes()).map(once(toFloats)),
    indices: primitives.flatMap((primitive) => primitive.getIndices() ?? []).map(once(toIndices)),
  };
}

// The checksum and the magnitude are those of crates/gltf-geom-bench/src/streams.rs.
function checksum(streams) {
  let sum = 0n;
  for (const { buffer, byteOffset, length } of streams) {
    const words = new Uint32Array(buffer, byteOffset, length);
    for (let i = 0; i < length; i++) sum = BigInt.asUintN(64, sum + BigInt(words[i]) * BigInt(i + 1));
  }
  return sum.toString(16).padStart(16, "0");
}

function magnitude(values) {
  return Math.log1p(values.reduce((sum, value, i) => sum + (1 + (i % 7)) * Math.abs(value + 0.5), 0));
}

function describe({ floats, indices }) {
  return {
    checksum: checksum([...floats, ...indices]),
    index_checksum: checksum(indices),
    magnitude: floats.reduce((sum, values) => sum + magnitude(values), 0),
  };
}

await serve((path) => measure(() => decode(path), describe));
