// glTF-Transform's side of gltf-geom-compare: for each path, one line of fields, or an error.
import { readFileSync } from "node:fs";

import { Document, Logger, NodeIO } from "@gltf-transform/core";
import * as extensions from "@gltf-transform/extensions";

// Each extension's properties, by our names. "ours:Theirs" gives a getter that is named otherwise.
const MATERIAL_EXTENSIONS = {
  Anisotropy: "anisotropy_strength anisotropy_rotation anisotropy_texture",
  Clearcoat: `clearcoat_factor clearcoat_texture clearcoat_roughness_factor
    clearcoat_roughness_texture clearcoat_normal_texture`,
  DiffuseTransmission: `diffuse_transmission_factor diffuse_transmission_texture
    diffuse_transmission_color_factor diffuse_transmission_color_texture`,
  Dispersion: "dispersion",
  EmissiveStrength: "emissive_strength",
  IOR: "ior:IOR",
  Iridescence: `iridescence_factor iridescence_texture iridescence_ior:IridescenceIOR
    iridescence_thickness_minimum iridescence_thickness_maximum iridescence_thickness_texture`,
  PBRSpecularGlossiness: `diffuse_factor diffuse_texture specular_glossiness_factor:SpecularFactor
    glossiness_factor specular_glossiness_texture`,
  Sheen: "sheen_color_factor sheen_color_texture sheen_roughness_factor sheen_roughness_texture",
  Specular: "specular_factor specular_texture specular_color_factor specular_color_texture",
  Transmission: "transmission_factor transmission_texture",
  Volume: "thickness_factor thickness_texture attenuation_distance attenuation_color",
};
const CORE = `normal_texture occlusion_texture emissive_texture metallic_roughness_texture
  pbr_base_color_texture:BaseColorTexture alpha_cutoff`;

const io = new NodeIO()
  .setLogger(new Logger(Logger.Verbosity.SILENT))
  .registerExtensions(extensions.ALL_EXTENSIONS);

/** The model's JSON, with one-byte images, and with accessors that have no data to decode. */
function withoutData(path) {
  const file = readFileSync(path);
  const isGlb = file.toString("latin1", 0, 4) === "glTF";
  const text = isGlb ? file.subarray(20, 20 + file.readUInt32LE(12)) : file;
  const json = JSON.parse(new TextDecoder().decode(text).replace(/\0+$/, ""));
  const needsNoData = (name) => !/_(compression|metadata|features)$/.test(name);
  return {
    ...json,
    buffers: [],
    bufferViews: [],
    accessors: json.accessors?.map(({ type, componentType, count }) => ({ type, componentType, count })),
    images: json.images?.map(() => ({ uri: "image" })),
    extensionsUsed: json.extensionsUsed?.filter(needsNoData),
    extensionsRequired: [],
  };
}

function describeProperties(owner, names, at, images, fields) {
  for (const entry of names.split(/\s+/)) {
    const [name, theirs] = entry.split(":");
    const getter = `get${theirs ?? name.replace(/(?:^|_)(.)/g, (_, it) => it.toUpperCase())}`;
    const value = owner[getter]();
    if (!name.endsWith("_texture") || !value) {
      fields[`${at}/${name}`] = value;
      continue;
    }
    const info = owner[`${getter}Info`]();
    const transform = info.getExtension("KHR_texture_transform");
    fields[`${at}/${name}/newest_image`] = images.indexOf(value);
    fields[`${at}/${name}/uv_set`] = transform?.getTexCoord() ?? info.getTexCoord();
    fields[`${at}/${name}/transform`] = transform && [
      transform.getOffset(),
      transform.getRotation(),
      transform.getScale(),
    ];
  }
}

async function describe(path) {
  const resources = { image: new Uint8Array(1) };
  const root = (await io.readJSON({ json: withoutData(path), resources })).getRoot();
  const [fields, images, blank] = [{}, root.listTextures(), new Document()];
  for (const [index, material] of root.listMaterials().entries()) {
    const at = `materials/${index}`;
    describeProperties(material, CORE, at, images, fields);
    for (const [kind, names] of Object.entries(MATERIAL_EXTENSIONS)) {
      // An extension that the material lacks is held to its defaults.
      const extension = blank.createExtension(extensions[`KHRMaterials${kind}`]);
      const owner = material.getExtension(extension.extensionName) ?? extension[`create${kind}`]();
      describeProperties(owner, names, at, images, fields);
    }
  }
  for (const [index, node] of root.listNodes().entries()) {
    const instances = node.getExtension("EXT_mesh_gpu_instancing");
    for (const name of instances?.listSemantics() ?? []) {
      fields[`nodes/${index}/instances/${name}`] = instances.getAttribute(name).getCount();
    }
    const visibility = node.getExtension("KHR_node_visibility");
    fields[`nodes/${index}/is_visible`] = visibility?.getVisible() ?? true;
  }
  return fields;
}

for (const path of process.argv.slice(2)) {
  const fields = await describe(path).catch((error) => error.message);
  console.log(JSON.stringify(fields));
}
