// three.js's side of the pose job. Loading is not timed. Run k sets the first animation to
// (0.7 + k / 60) seconds, wrapping at its end, and writes every skinned vertex's world position.
import { readFileSync } from "node:fs";
import { AnimationMixer, Box3, Matrix4, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { measure, serve } from "./protocol.mjs";

const IDENTITY = new Matrix4();

function skin(mesh, output, offset) {
  const positions = mesh.geometry.attributes.position;
  const morphed = "position" in mesh.geometry.morphAttributes;
  const moved = !mesh.matrixWorld.equals(IDENTITY);
  const vertex = new Vector3();
  for (let i = 0; i < positions.count; i++) {
    if (morphed) mesh.getVertexPosition(i, vertex);
    else mesh.applyBoneTransform(i, vertex.fromBufferAttribute(positions, i));
    if (moved) vertex.applyMatrix4(mesh.matrixWorld);
    vertex.toArray(output, offset + 3 * i);
  }
  return offset + 3 * positions.count;
}

function describe(positions) {
  const { min, max } = new Box3().setFromArray(positions);
  return { bounds: [...min, ...max] };
}

await serve(async (path) => {
  const bytes = new Uint8Array(readFileSync(path));
  const { scene, animations } = await new GLTFLoader().parseAsync(bytes.buffer, "");
  const meshes = scene.getObjectsByProperty("isSkinnedMesh", true);
  if (!meshes.length || !animations.length) throw new Error("no animated skin");
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations[0]).play();
  const count = meshes.reduce((sum, mesh) => sum + mesh.geometry.attributes.position.count, 0);
  const output = new Float32Array(3 * count);
  const frame = (k) => {
    mixer.setTime(0.7 + k / 60);
    scene.updateMatrixWorld();
    meshes.reduce((offset, mesh) => skin(mesh, output, offset), 0);
    return output;
  };
  return measure(frame, describe, { collect: false });
});
