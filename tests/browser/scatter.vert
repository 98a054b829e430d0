#version 300 es
// Puts each vertex at a place that follows from its number.
void main() {
  uint vertex = uint(gl_VertexID);
  uint mixed = (vertex + 1u) * (vertex + 7u) * 0x9e3779b9u + vertex * 0x85ebca6bu;
  gl_Position = vec4(vec2(mixed >> 22, (mixed >> 12) & 1023u) / 540.0 - 0.95, 0, 1);
  gl_PointSize = 1.0;
}
