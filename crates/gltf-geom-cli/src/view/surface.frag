uniform mat3 axes;
uniform bool showsNormals;
uniform bool isTriangles;

in vec3 fromEye;
in vec3 worldNormal;
in vec3 albedo;
flat in float handedness;

out vec4 pixel;

// Two lights that move with the camera, and a sheen that keeps black surfaces visible.
vec3 lit(vec3 normal) {
  vec3 n = normal * axes;
  float key = max(dot(n, normalize(vec3(-0.4, 0.6, 0.7))), 0.0);
  float fill = max(dot(n, normalize(vec3(0.8, -0.2, 0.4))), 0.0);
  return albedo * (0.09 + 0.74 * key * key + 0.16 * fill) + 0.02 * pow(key, 6.0);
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

  if (!hasNormal && !isTriangles) {
    pixel = vec4(showsNormals ? vec3(0.5) : srgb(albedo), 1);
  } else if (showsNormals) {
    pixel = vec4(0.5 + 0.5 * normal, 1);
  } else {
    // Both sides of a surface are lit.
    bool isAway = dot(normal, isTriangles ? facing : -fromEye) < 0.0;
    pixel = vec4(srgb(lit(isAway ? -normal : normal)), 1);
  }
}
