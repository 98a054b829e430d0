layout(location = 0) in vec4 position;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 color;
layout(location = 3) in vec2 storedUv;

uniform int firstPlacement;
uniform vec4 baseColor;
uniform mat3x2 uvMatrix;
// The camera: its axes in the world, where it is, its focal lengths, and its nearest distance.
uniform mat3 axes;
uniform vec3 eye;
uniform vec2 focal;
uniform float near;
uniform float pointSize;

out vec3 fromEye;
out vec3 worldNormal;
out vec4 tint;
out vec2 uv;
flat out float handedness;

void main() {
  mat4 placement = matrixAt(firstPlacement + gl_InstanceID);
  vec4 moved = moveNormal(placement, normal.xyz);
  fromEye = (placement * vec4(position.xyz / position.w, 1)).xyz - eye;
  worldNormal = moved.xyz;
  handedness = normal.w < 0.0 ? -moved.w : moved.w;
  tint = baseColor * clamp(color, 0.0, 1.0);
  uv = uvMatrix * vec3(storedUv, 1);

  // The far plane is at infinity.
  vec3 seen = fromEye * axes;
  gl_Position = vec4(focal * seen.xy, -seen.z - 2.0 * near, -seen.z);
  gl_PointSize = pointSize;
}
