// The page's embedded data, and the plumbing of WebGL.

function embedded(name) {
  return [...document.querySelectorAll(`script[data-name="${name}"]`)].map((element) => element.textContent);
}

function embeddedBytes(name, size) {
  const bytes = new Uint8Array(size);
  let end = 0;
  for (const piece of embedded(name)) {
    const text = atob(piece);
    for (let n = 0; n < text.length; n++) bytes[end++] = text.charCodeAt(n);
  }
  return bytes;
}

// Links the two shaders of this name. The result looks up uniforms.
function linkProgram(gl, name, feedback = []) {
  const program = gl.createProgram();
  const stages = [
    [gl.VERTEX_SHADER, ["matrices.glsl", `${name}.vert`]],
    [gl.FRAGMENT_SHADER, [`${name}.frag`]],
  ];
  for (const [stage, files] of stages) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, ["#version 300 es", "precision highp float;", ...files.flatMap(embedded)].join("\n"));
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.transformFeedbackVaryings(program, feedback, gl.INTERLEAVED_ATTRIBS);
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));

  const uniforms = {};
  for (let n = 0; n < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); n++) {
    const { name } = gl.getActiveUniform(program, n);
    uniforms[name] = gl.getUniformLocation(program, name);
  }
  return { program, uniforms };
}

function upload(gl, target, dataOrSize) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(target, buffer);
  gl.bufferData(target, dataOrSize, gl.STATIC_DRAW);
  gl.bindBuffer(target, null);
  return buffer;
}

// Feeds shader locations 0, 1, 2 and so on. An input is four constants, or an attribute of the
// plan with the buffer that holds it.
function feed(gl, inputs) {
  inputs.forEach((input, location) => {
    if (Array.isArray(input)) {
      gl.disableVertexAttribArray(location);
      gl.vertexAttrib4fv(location, input);
    } else {
      gl.bindBuffer(gl.ARRAY_BUFFER, input.buffer);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, input.size, gl[input.format], input.normalized, input.stride, input.offset);
    }
  });
  gl.bindBuffer(gl.ARRAY_BUFFER, null);
}
