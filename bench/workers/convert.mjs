// glTF-Transform's side of the shrink and decompress jobs: convert.mjs shrink|decompress INPUT OUTPUT
import { io } from "./codecs.mjs";

const [job, input, output] = process.argv.slice(2);
const document = await io.read(input);
for (const extension of document.getRoot().listExtensionsUsed()) {
  if (extension.extensionName.endsWith("_compression")) extension.dispose();
}
if (job === "shrink") {
  const { meshopt } = await import("@gltf-transform/functions");
  const { MeshoptEncoder } = await import("meshoptimizer");
  await MeshoptEncoder.ready;
  io.registerDependencies({ "meshopt.encoder": MeshoptEncoder });
  await document.transform(meshopt({ encoder: MeshoptEncoder }));
}
await io.write(output, document);
