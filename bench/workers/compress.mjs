// Compresses a model with glTF-Transform's defaults: compress.mjs draco|meshopt INPUT OUTPUT
import { draco, meshopt } from "@gltf-transform/functions";
import draco3d from "draco3dgltf";
import { MeshoptEncoder } from "meshoptimizer";
import { io } from "./codecs.mjs";

const [codec, input, output] = process.argv.slice(2);
await MeshoptEncoder.ready;
io.registerDependencies({
  "draco3d.encoder": await draco3d.createEncoderModule(),
  "meshopt.encoder": MeshoptEncoder,
});
const transforms = { draco: draco(), meshopt: meshopt({ encoder: MeshoptEncoder }) };
const document = await io.read(input);
await io.write(output, await document.transform(transforms[codec]));
