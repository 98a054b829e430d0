// Morphs and skins on the GPU, once. Each target or set of joints is a pass of its own, so there
// may be any number of them.

const ZERO = [0, 0, 0, 0];
const ORIGIN = [0, 0, 0, 1];
const WHITE = [1, 1, 1, 1];

// The position, normal and colour inputs of a primitive or one of its targets.
function surfaceInputs(attributes, buffer, absent) {
  return ["POSITION", "NORMAL", "COLOR_0"].map((name, n) => (attributes[name] ? { ...attributes[name], buffer } : absent[n]));
}

function jointSets(primitive, buffer) {
  const sets = [];
  for (let set = 0; ; set++) {
    const pair = [primitive.attributes[`JOINTS_${set}`], primitive.attributes[`WEIGHTS_${set}`]];
    if (!pair.every(Boolean)) return sets;
    sets.push(pair.map((attribute) => ({ ...attribute, buffer })));
  }
}

class Deformer {
  constructor(gl, vertices) {
    Object.assign(this, { gl, vertices }, linkProgram(gl, "deform", ["newPosition", "newNormal", "newColor"]));
    this.vertexArray = gl.createVertexArray();
  }

  // The inputs that draw a primitive with these morph weights and these sets of joints.
  inputs(primitive, weights, sets, firstJoint) {
    let shape = surfaceInputs(primitive.attributes, this.vertices, [ORIGIN, ORIGIN, WHITE]);
    for (const [target, weight] of weights) {
      if (target >= primitive.targets.length) break;
      const offsets = surfaceInputs(primitive.targets[target], this.vertices, [ZERO, ZERO, ZERO]);
      // Offsets mean nothing for an attribute that the primitive lacks.
      if (!primitive.attributes.NORMAL) offsets[1] = ZERO;
      if (!primitive.attributes.COLOR_0) offsets[2] = ZERO;
      if (offsets.every((input) => input === ZERO)) continue;
      shape = this.add(primitive.vertices, shape, [...offsets, ZERO, ZERO], weight, -1, 0);
    }
    if (sets.length === 0) return shape;

    let skinned = [ZERO, ZERO, ZERO];
    sets.forEach((set, n) => {
      const once = n === 0 ? 1 : 0;
      skinned = this.add(primitive.vertices, skinned, [...shape, ...set], once, firstJoint, once * 1e-12);
    });
    this.release(shape);
    return skinned;
  }

  // Runs deform.vert, and returns a new sum in place of the old.
  add(count, sum, term, weight, firstJoint, leastWeight) {
    const { gl, uniforms } = this;
    const buffer = upload(gl, gl.ARRAY_BUFFER, 48 * count);
    gl.useProgram(this.program);
    gl.uniform1f(uniforms.weight, weight);
    gl.uniform1i(uniforms.firstJoint, firstJoint);
    gl.uniform1f(uniforms.leastWeight, leastWeight);
    gl.bindVertexArray(this.vertexArray);
    feed(gl, [...sum, ...term]);

    gl.enable(gl.RASTERIZER_DISCARD);
    gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    gl.beginTransformFeedback(gl.POINTS);
    gl.drawArrays(gl.POINTS, 0, count);
    gl.endTransformFeedback();
    gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, null);
    gl.disable(gl.RASTERIZER_DISCARD);

    this.release(sum);
    gl.bindVertexArray(null);
    return [0, 16, 32].map((offset) => ({ buffer, format: "FLOAT", size: 4, normalized: false, stride: 48, offset }));
  }

  release([{ buffer }]) {
    if (buffer && buffer !== this.vertices) this.gl.deleteBuffer(buffer);
  }
}
