// Runs in the page. `Driver::run` in gltf-geom-drivers says what `probe` returns.
const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
const programs = new Map();

function probe({ shaders, ...job }) {
  for (const name of ["EXT_color_buffer_float", "EXT_float_blend"]) {
    if (!gl.getExtension(name)) throw new Error(`this browser lacks ${name}`);
  }
  const [layout, lists] = [JSON.parse(job.layout), JSON.parse(job.lists)];
  const geometry = Uint8Array.fromBase64(job.geometry);
  const vertices = upload(gl.ARRAY_BUFFER, geometry);
  const indices = upload(gl.ELEMENT_ARRAY_BUFFER, geometry.subarray(0, layout.index_size));
  const corners = upload(gl.ELEMENT_ARRAY_BUFFER, Uint8Array.fromBase64(job.corners));

  const parts = [];
  let next = 0;
  layout.primitives.forEach((primitive, n) => {
    const [list, first] = [lists[n], next];
    next += 4 * list.count;
    if (primitive.vertices === 0) return;
    parts.push(cover(shaders, list.side, indices, gl[primitive.topology], primitive.count, primitive.indices));
    parts.push(cover(shaders, list.side, corners, list.mode, list.count, { format: "UNSIGNED_INT", offset: first }));
    for (const attribute of [primitive.attributes, ...primitive.targets].flatMap(Object.values)) {
      for (const offset of attribute.relative_offsets) {
        parts.push(receive(shaders, attribute, primitive.bindings[attribute.binding].offset + offset, primitive.vertices, vertices));
      }
    }
  });
  [vertices, indices, corners].forEach((buffer) => gl.deleteBuffer(buffer));
  const error = gl.getError();
  if (error) throw new Error(`WebGL error ${error}`);
  return parts.map((words) => new Uint8Array(words.buffer).toBase64());
}

function upload(target, dataOrSize) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(target, buffer);
  gl.bufferData(target, dataOrSize, gl.STATIC_DRAW);
  return buffer;
}

function use(vertexSource, fragmentSource) {
  if (!programs.has(vertexSource)) {
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, vertexSource], [gl.FRAGMENT_SHADER, fragmentSource]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    if (vertexSource.includes("received")) gl.transformFeedbackVaryings(program, ["received"], gl.SEPARATE_ATTRIBS);
    gl.linkProgram(program);
    programs.set(vertexSource, program);
  }
  gl.useProgram(programs.get(vertexSource));
}

// How often a draw covers each pixel, facing front and facing back.
function cover(shaders, side, buffer, topology, count, indices) {
  const [framebuffer, target] = [gl.createFramebuffer(), gl.createRenderbuffer()];
  gl.bindRenderbuffer(gl.RENDERBUFFER, target);
  gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA32F, side, side);
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, target);
  gl.viewport(0, 0, side, side);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE);

  use(shaders["scatter.vert"], shaders["count.frag"]);
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffer);
  if (indices) gl.drawElements(topology, count, gl[indices.format], indices.offset);
  else gl.drawArrays(topology, 0, count);

  const pixels = new Float32Array(4 * side * side);
  gl.readPixels(0, 0, side, side, gl.RGBA, gl.FLOAT, pixels);
  gl.deleteFramebuffer(framebuffer);
  gl.deleteRenderbuffer(target);
  return Uint32Array.from(pixels.filter((_, n) => n % 4 < 2));
}

// The four words that each vertex receives, caught by transform feedback.
function receive(shaders, { format, size, normalized, integer, stride }, offset, count, buffer) {
  const [type, bits] = !integer ? ["vec4", "floatBitsToUint"] : [format.startsWith("UNSIGNED") ? "uvec4" : "ivec4", "uvec4"];
  use(shaders["receive.vert"].replaceAll("TYPE", type).replaceAll("BITS", bits), shaders["count.frag"]);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.enableVertexAttribArray(0);
  if (integer) gl.vertexAttribIPointer(0, size, gl[format], stride, offset);
  else gl.vertexAttribPointer(0, size, gl[format], normalized, stride, offset);

  const words = new Uint32Array(4 * count);
  const caught = upload(gl.TRANSFORM_FEEDBACK_BUFFER, words.byteLength);
  gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, caught);
  gl.enable(gl.RASTERIZER_DISCARD);
  gl.beginTransformFeedback(gl.POINTS);
  gl.drawArrays(gl.POINTS, 0, count);
  gl.endTransformFeedback();
  gl.disable(gl.RASTERIZER_DISCARD);
  gl.disableVertexAttribArray(0);
  gl.getBufferSubData(gl.TRANSFORM_FEEDBACK_BUFFER, 0, words);
  gl.deleteBuffer(caught);
  return words;
}
