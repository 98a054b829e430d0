// Every matrix of the scene is in one texture, as four texels in a row.
uniform highp sampler2D matrices;

mat4 matrixAt(int index) {
  int perRow = textureSize(matrices, 0).x / 4;
  ivec2 at = ivec2(index % perRow * 4, index / perRow);
  return mat4(
    texelFetch(matrices, at, 0),
    texelFetch(matrices, at + ivec2(1, 0), 0),
    texelFetch(matrices, at + ivec2(2, 0), 0),
    texelFetch(matrices, at + ivec2(3, 0), 0));
}

// A normal moved by a matrix, and -1 if that is a mirror or else 1.
vec4 moveNormal(mat4 matrix, vec3 normal) {
  // A quantized mesh has a tiny scale, whose powers would vanish.
  vec3 sizes = max(max(abs(matrix[0].xyz), abs(matrix[1].xyz)), abs(matrix[2].xyz));
  mat3 m = mat3(matrix) / max(max(max(sizes.x, sizes.y), sizes.z), 1e-37);
  float handedness = determinant(m) < 0.0 ? -1.0 : 1.0;
  vec3 moved = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
  return vec4(moved * handedness / max(length(moved), 1e-18), handedness);
}
