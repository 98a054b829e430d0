// Uploads the plan's buffer as it is, and draws the scene from it.

const MATRICES_PER_ROW = 512;
const LEAST_LINE_BRIGHTNESS = 0.4;
const IDENTITY_UV = [1, 0, 0, 1, 0, 0];

// Many exporters blend materials that are solid nearly everywhere. Drawing what is at least this
// opaque with the solid parts lets it hide what is behind it.
const NEARLY_OPAQUE = 0.99;
const UNBOUNDED = 1e30;

class Scene {
  constructor(gl, model) {
    Object.assign(this, { gl }, linkProgram(gl, "surface"));
    const { plan } = model;
    const bytes = embeddedBytes("geometry", plan.size);
    const vertices = upload(gl, gl.ARRAY_BUFFER, bytes);
    this.indices = upload(gl, gl.ELEMENT_ARRAY_BUFFER, bytes.subarray(0, plan.index_size));

    // A power of two scales without rounding.
    const radius = Math.hypot(...model.sides) / 2 || 1;
    const scale = 2 ** -Math.round(Math.log2(radius));
    this.whole = { centre: [0, 0, 0], radius: scale * radius };
    Object.assign(this, { scale, parts: model.parts });
    uploadMatrices(gl, model, scale);
    this.textures = new Textures(gl);

    const ofMesh = new Map(plan.primitives.map(({ mesh }) => [mesh, []]));
    plan.primitives.forEach((primitive, n) => {
      if (primitive.attributes.POSITION && primitive.count > 0) ofMesh.get(primitive.mesh).push([primitive, model.parts[n]]);
    });
    const deformer = new Deformer(gl, vertices);
    this.draws = model.batches.flatMap(({ mesh, weights, skin, placements }) =>
      (ofMesh.get(mesh) ?? []).map(([primitive, part]) => {
        const sets = skin ? jointSets(primitive, vertices) : [];
        const inputs = deformer.inputs(primitive, model.weights[weights], sets, skin && model.skins[skin[0]].start);
        const material = model.materials[part.material] ?? {};
        const uvs = primitive.attributes[`TEXCOORD_${material.texture?.uvSet}`];
        inputs.push(uvs ? { ...uvs, buffer: vertices } : ZERO);
        return { primitive, part, material, inputs, placements: sets.length > 0 ? skin[1] : placements };
      }),
    );
  }

  // A sphere around the parts that are shown, or around all if none is.
  sphere() {
    const boxes = this.parts.filter((part) => !part.isHidden && part.bounds).map((part) => part.bounds);
    if (boxes.length === 0) return this.whole;
    const [min, max] = [Math.min, Math.max].map((extreme, corner) =>
      [0, 1, 2].map((axis) => this.scale * boxes.map((box) => box[corner][axis]).reduce((a, b) => extreme(a, b))),
    );
    return {
      centre: min.map((low, axis) => (low + max[axis]) / 2),
      radius: Math.hypot(...min.map((low, axis) => max[axis] - low)) / 2 || this.whole.radius,
    };
  }

  draw(camera, showsNormals) {
    const { gl, uniforms } = this;
    const { drawingBufferWidth: width, drawingBufferHeight: height } = gl;
    gl.viewport(0, 0, width, height);
    gl.enable(gl.DEPTH_TEST);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.useProgram(this.program);
    gl.uniformMatrix3fv(uniforms.axes, false, camera.axes().flat());
    gl.uniform3fv(uniforms.eye, camera.eye());
    gl.uniform2fv(uniforms.focal, camera.focal(width, height));
    gl.uniform1f(uniforms.near, camera.distance / 100);
    gl.uniform1f(uniforms.pointSize, 3 * devicePixelRatio);
    gl.uniform1i(uniforms.showsNormals, showsNormals);
    gl.uniform1i(uniforms.baseTexture, TEXTURE_UNIT);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.indices);

    const shown = this.draws.filter(({ part }) => !part.isHidden);
    const isBlended = ({ material }) => material.isBlended && !showsNormals;
    this.setBlending(false);
    for (const draw of shown) this.drawPart(draw, isBlended(draw) ? NEARLY_OPAQUE : (draw.material.cutoff ?? -UNBOUNDED), UNBOUNDED);

    const eye = camera.eye();
    const distance = ({ part: { bounds } }) =>
      bounds ? Math.hypot(...eye.map((value, axis) => value - (this.scale * (bounds[0][axis] + bounds[1][axis])) / 2)) : 0;
    this.setBlending(true);
    for (const draw of shown.filter(isBlended).sort((a, b) => distance(b) - distance(a))) this.drawPart(draw, 0, NEARLY_OPAQUE);
    this.setBlending(false);
  }

  setBlending(isOn) {
    const { gl } = this;
    gl[isOn ? "enable" : "disable"](gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.depthMask(!isOn);
    gl.uniform1i(this.uniforms.isBlending, isOn);
  }

  // Draws every instance, wherever its alpha is in this range.
  drawPart({ primitive, part, material, inputs, placements }, leastAlpha, alphaLimit) {
    const { gl, uniforms } = this;
    const { topology, count, indices } = primitive;
    const instances = placements.end - placements.start;
    const isTriangles = topology.startsWith("TRIANGLE");
    feed(gl, inputs);
    this.textures.bind(material.texture);
    gl.uniform1i(uniforms.firstPlacement, placements.start);
    gl.uniform1i(uniforms.isTriangles, isTriangles);
    gl.uniform1i(uniforms.isUnlit, material.isUnlit ?? false);
    gl.uniform2f(uniforms.alphaRange, leastAlpha, alphaLimit);
    gl.uniform4fv(uniforms.baseColor, isTriangles ? part.color : brightened(part.color));
    gl.uniformMatrix3x2fv(uniforms.uvMatrix, false, material.texture?.uvMatrix.flat() ?? IDENTITY_UV);
    if (indices) gl.drawElementsInstanced(gl[topology], count, gl[indices.format], indices.offset, instances);
    else gl.drawArraysInstanced(gl[topology], 0, count, instances);
  }
}

// A thin line or a point has no highlight to be seen by, so a dark one gets grey added.
function brightened([red, green, blue, alpha]) {
  const grey = Math.max(0, LEAST_LINE_BRIGHTNESS - Math.max(red, green, blue));
  return [red + grey, green + grey, blue + grey, alpha];
}

// The scene is centred while its matrices still have 64 bits, so that one that lies on the
// Earth's surface keeps its detail.
function uploadMatrices(gl, { batches, centre, matrices: count }, scale) {
  const rows = Math.max(1, Math.ceil(count / MATRICES_PER_ROW));
  const all = new Float64Array(embeddedBytes("matrices", 128 * MATRICES_PER_ROW * rows).buffer);
  const followsSkin = new Uint8Array(count);
  for (const { skin } of batches) if (skin) followsSkin.fill(1, skin[1].start, skin[1].end);

  for (let n = 0; n < count; n++) {
    const m = all.subarray(16 * n);
    for (let row = 0; row < 3; row++) {
      const columns = [row, 4 + row, 8 + row];
      // What follows a skin is given positions that are centred and scaled already.
      if (followsSkin[n]) columns.forEach((at, axis) => (m[12 + row] += m[at] * centre[axis]));
      else columns.forEach((at) => (m[at] *= scale));
      m[12 + row] = (m[12 + row] - centre[row]) * scale;
    }
  }
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, 4 * MATRICES_PER_ROW, rows, 0, gl.RGBA, gl.FLOAT, new Float32Array(all));
}
