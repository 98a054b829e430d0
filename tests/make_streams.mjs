// Writes the compressed streams that the reader's tests use, each with what it decodes to.
// Both sides come from the codecs' reference implementations. Run: node tests/make_streams.mjs
import { mkdirSync, writeFileSync } from "node:fs";

import draco3d from "draco3d";
import { MeshoptDecoder, MeshoptEncoder } from "meshoptimizer";

const FOLDER = new URL("../crates/gltf-geom/tests/streams/", import.meta.url);

const bytes = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
const base64 = (array) => Buffer.from(bytes(array)).toString("base64");
const range = (count) => [...Array(count).keys()];
const wave = (count) => range(count).map((n) => Math.sin(n * 0.37));

/** The triangles of a square of `side` by `side` vertices. */
function grid(side) {
  const quads = range(side * (side - 1)).filter((vertex) => (vertex + 1) % side !== 0);
  return quads.flatMap((v) => [v, v + 1, v + side, v + 1, v + side + 1, v + side]);
}

function meshopt(values, byteStride, { mode = "ATTRIBUTES", filter = "NONE", version = 0 } = {}) {
  const count = values.byteLength / byteStride;
  const stream = MeshoptEncoder.encodeGltfBuffer(bytes(values), count, byteStride, mode, version);
  const decoded = new Uint8Array(values.byteLength);
  MeshoptDecoder.decodeGltfBuffer(decoded, count, byteStride, stream, mode, filter);
  return {
    extension: { mode, filter, count, byteStride },
    stream: base64(stream),
    decoded: decoded.some(Boolean) ? base64(decoded) : "",
  };
}

function meshoptStreams() {
  // After the zero vector and the axes, where a filter is likeliest to divide by zero.
  const edges = [0, 0, 0, 0, 1, 0, 0, 1, 0, -1, 0, -1, 0, 0, -1, 1, 0, 0, 0, 1];
  const vectors = Float32Array.from([...edges, ...wave(4 * 16)]);
  const units = vectors.map((value, n) => {
    const length = Math.hypot(...vectors.subarray(n - (n % 4), n - (n % 4) + 4));
    return length && value / length;
  });
  const filters = [
    ["OCTAHEDRAL", "encodeFilterOct", vectors, 4, 8],
    ["OCTAHEDRAL", "encodeFilterOct", vectors, 4, 2],
    ["OCTAHEDRAL", "encodeFilterOct", vectors, 8, 12],
    ["QUATERNION", "encodeFilterQuat", units, 8, 12],
    ["QUATERNION", "encodeFilterQuat", units, 8, 4],
    ["EXPONENTIAL", "encodeFilterExp", vectors, 16, 15],
    ["COLOR", "encodeFilterColor", vectors.map(Math.abs), 4, 8],
    ["COLOR", "encodeFilterColor", vectors.map(Math.abs), 4, 2],
    ["COLOR", "encodeFilterColor", vectors.map(Math.abs), 8, 12],
  ];

  const streams = {};
  for (const version of [0, 1]) {
    const ramp = Uint16Array.from(range(2 * 300));
    streams[`floats v${version}`] = meshopt(Float32Array.from(wave(3 * 25)), 12, { version });
    streams[`two blocks v${version}`] = meshopt(ramp, 4, { version });
    streams[`densest v${version}`] = meshopt(new Uint8Array(version ? 4 << 20 : 1 << 17), 32, { version });
    for (const [filter, encode, values, stride, bits] of filters) {
      const filtered = MeshoptEncoder[encode](values, values.length / 4, stride, bits);
      streams[`${filter} ${stride} ${bits} v${version}`] = meshopt(filtered, stride, { filter, version });
    }
  }
  for (const mode of ["TRIANGLES", "INDICES"]) {
    streams[`${mode} 2`] = meshopt(Uint16Array.from(grid(5)), 2, { mode });
    streams[`${mode} 4`] = meshopt(Uint32Array.from(grid(5)), 4, { mode });
  }
  return streams;
}

const encoding = await draco3d.createEncoderModule();
const decoding = await draco3d.createDecoderModule();

/** For each array type: the builder's method, and the decoder's name for the type. */
const DRACO_TYPES = new Map([
  [Float32Array, ["AddFloatAttribute", "DT_FLOAT32", 5126]],
  [Uint8Array, ["AddUInt8Attribute", "DT_UINT8", 5121]],
  [Uint16Array, ["AddUInt16Attribute", "DT_UINT16", 5123]],
]);

function encodeDraco(attributes, faces, { sequential = false, speed = 5 }) {
  const builder = faces ? new encoding.MeshBuilder() : new encoding.PointCloudBuilder();
  const geometry = faces ? new encoding.Mesh() : new encoding.PointCloud();
  const encoder = new encoding.Encoder();
  if (faces) builder.AddFacesToMesh(geometry, faces.length / 3, Uint32Array.from(faces));
  for (const [, kind, width, values] of attributes) {
    const [add] = DRACO_TYPES.get(values.constructor);
    builder[add](geometry, encoding[kind], values.length / width, width, values);
    if (values instanceof Float32Array) encoder.SetAttributeQuantization(encoding[kind], 11);
  }
  encoder.SetSpeedOptions(speed, speed);
  if (sequential) encoder.SetEncodingMethod(encoding.MESH_SEQUENTIAL_ENCODING);

  const out = new encoding.DracoInt8Array();
  const length = faces
    ? encoder.EncodeMeshToDracoBuffer(geometry, out)
    : encoder.EncodePointCloudToDracoBuffer(geometry, false, out);
  return Int8Array.from(range(length), (n) => out.GetValue(n));
}

/** Has `fill` write `length` items into the decoder's memory, and copies them out. */
function copied(Type, length, fill) {
  const size = length * Type.BYTES_PER_ELEMENT;
  const pointer = decoding._malloc(size);
  fill(size, pointer);
  return base64(decoding.HEAPU8.slice(pointer, pointer + size));
}

function draco(attributes, faces, options = {}) {
  const stream = encodeDraco(attributes, faces, options);
  const decoder = new decoding.Decoder();
  const geometry = faces ? new decoding.Mesh() : new decoding.PointCloud();
  const status = decoder[faces ? "DecodeArrayToMesh" : "DecodeArrayToPointCloud"](stream, stream.length, geometry);
  if (!status.ok()) throw new Error(status.error_msg());

  const [vertices, corners] = [geometry.num_points(), faces ? 3 * geometry.num_faces() : 0];
  const describe = ([name, , width, { constructor }], id) => {
    const [, type, componentType] = DRACO_TYPES.get(constructor);
    const attribute = decoder.GetAttributeByUniqueId(geometry, id);
    const fill = (...to) => decoder.GetAttributeDataArrayForAllPoints(geometry, attribute, decoding[type], ...to);
    const decoded = options.countsOnly ? "" : copied(constructor, vertices * width, fill);
    return { name, accessor: { componentType, type: `VEC${width}`, count: vertices }, decoded };
  };
  const fill = (...to) => decoder.GetTrianglesUInt32Array(geometry, ...to);
  const indices = faces && !options.countsOnly ? copied(Uint32Array, corners, fill) : "";
  return { stream: base64(stream), attributes: attributes.map(describe), corners, indices };
}

function dracoStreams() {
  const positions = (side) => range(side * side).flatMap((v) => [v % side, Math.floor(v / side), v % 3]);
  const position = (side) => ["POSITION", "POSITION", 3, Float32Array.from(positions(side))];
  const all = [
    position(5),
    ["NORMAL", "NORMAL", 3, Float32Array.from(wave(3 * 25))],
    ["TEXCOORD_0", "TEX_COORD", 2, Float32Array.from(range(2 * 25), (n) => (n % 6) / 5)],
    ["COLOR_0", "COLOR", 4, Uint8Array.from(range(4 * 25), (n) => (n * 51) % 256)],
    ["JOINTS_0", "GENERIC", 4, Uint16Array.from(range(4 * 25), (n) => (n % 8) * 100)],
  ];
  const flat = ["POSITION", "POSITION", 3, Float32Array.from(positions(100), (value, n) => (n % 3 < 2 ? value : 0))];
  return {
    edgebreaker: draco(all, grid(5)),
    "edgebreaker, slowest": draco(all, grid(5), { speed: 0 }),
    sequential: draco(all, grid(5), { sequential: true }),
    "kd-tree points": draco([all[0], all[3]], null),
    "sequential points": draco([all[0], all[3]], null, { sequential: true }),
    densest: draco([flat], grid(100), { speed: 0, countsOnly: true }),
  };
}

await Promise.all([MeshoptEncoder.ready, MeshoptDecoder.ready]);
mkdirSync(FOLDER, { recursive: true });
for (const [name, streams] of Object.entries({ meshopt: meshoptStreams(), draco: dracoStreams() })) {
  const lines = Object.entries(streams).map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
  writeFileSync(new URL(`${name}.json`, FOLDER), `{\n${lines.join(",\n")}\n}\n`);
}
