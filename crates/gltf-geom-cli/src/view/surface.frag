uniform mat3 axes;
uniform bool showsNormals;
uniform bool isTriangles;
uniform bool isUnlit;
uniform sampler2D baseTexture;
// This pass draws alphas from the first up to, but not including, the second.
uniform vec2 alphaRange;
uniform bool isBlending;

in vec3 fromEye;
in vec3 worldNormal;
in vec4 tint;
in vec2 uv;
flat in float handedness;

out vec4 pixel;

// Two lights that move with the camera, and a sheen that keeps black surfaces visible.
vec3 lit(vec3 albedo, vec3 normal) {
  vec3 n = normal * axes;
  float key = max(dot(n, normalize(vec3(-0.4, 0.6, 0.7))), 0.0);
  float fill = max(dot(n, normalize(vec3(0.8, -0.2, 0.4))), 0.0);
  return albedo * (0.09 + 0.74 * key * key + 0.16 * fill) + 0.02 * pow(key, 6.0);
}

// Lifts black clear of the background, keeps darker below lighter, and leaves bright colours alone.
vec3 aboveBackground(vec3 color) {
  float darkness = max(1.0 - max(max(color.r, color.g), color.b), 0.0);
  return color + 0.13 * pow(darkness, 5.0);
}

vec3 srgb(vec3 linear) {
  return mix(12.92 * linear, 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}

void main() {
  // The triangle's own normal, on the side that the eye sees.
  vec3 facing = normalize(cross(normalize(dFdx(fromEye)), normalize(dFdy(fromEye))));
  bool isFront = gl_FrontFacing == (handedness > 0.0);
  bool hasNormal = dot(worldNormal, worldNormal) > 1e-12;
  vec3 normal = hasNormal ? normalize(worldNormal) : isFront ? facing : -facing;

  vec4 albedo = tint * texture(baseTexture, uv);
  if (albedo.a < alphaRange.x || albedo.a >= alphaRange.y) discard;

  if (showsNormals) {
    pixel = vec4(hasNormal || isTriangles ? 0.5 + 0.5 * normal : vec3(0.5), 1);
    return;
  }
  // Both sides of a surface are lit.
  bool isAway = dot(normal, isTriangles ? facing : -fromEye) < 0.0;
  bool isLit = !isUnlit && (hasNormal || isTriangles);
  vec3 color = isLit ? lit(albedo.rgb, isAway ? -normal : normal) : albedo.rgb;
  pixel = vec4(srgb(isTriangles ? color : aboveBackground(color)), 1) * (isBlending ? albedo.a : 1.0);
}
