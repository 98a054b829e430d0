#version 300 es
// With additive blending, red counts front faces and green counts back faces.
precision highp float;
out vec4 counts;

void main() {
  counts = vec4(gl_FrontFacing, !gl_FrontFacing, 0, 0);
}
