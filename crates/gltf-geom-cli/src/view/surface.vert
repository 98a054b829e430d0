layout(location = 0) in vec4 position;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec3 color;

uniform int firstPlacement;
uniform vec3 baseColor;
// The camera: its axes in the world, where it is, its focal lengths, and its nearest distance.
uniform mat3 axes;
uniform vec3 eye;
uniform vec2 focal;
uniform float near;
uniform float pointSize;

out vec3 fromEye;
out vec3 worldNormal;
out vec3 albedo;
flat out float handedness;

void main() {
  mat4 placement = matrixAt(firstPlacement + gl_InstanceID);
  vec4 moved = moveNormal(placement, normal.xyz);
  fromEye = (placement * vec4(position.xyz / position.w, 1)).xyz - eye;
  worldNormal = moved.xyz;
  handedness = normal.w < 0.0 ? -moved.w : moved.w;
  albedo = baseColor * clamp(color, 0.0, 1.0);

  // The far plane is at infinity.
  vec3 seen = fromEye * axes;
  gl_Position = vec4(focal * seen.xy, -seen.z - 2.0 * near, -seen.z);
  gl_PointSize = pointSize;
}
