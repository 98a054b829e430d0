// Adds one term to each vertex: a morph target times its weight, or the pull of four joints.
// A position's w collects the joints' weights, and a normal's w their vote on mirroring.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 color;
layout(location = 3) in vec3 termPosition;
layout(location = 4) in vec3 termNormal;
layout(location = 5) in vec3 termColor;
layout(location = 6) in vec4 joints;
layout(location = 7) in vec4 weights;

uniform float weight;
// Where the skin's matrices start, or -1 for a morph target.
uniform int firstJoint;
// Added to the first weight, so that a vertex with no weight at all follows its first joint.
uniform float leastWeight;

out vec4 newPosition;
out vec4 newNormal;
out vec4 newColor;

void main() {
  newPosition = position;
  newNormal = normal;
  newColor = color + vec4(weight * termColor, 0);
  if (firstJoint < 0) {
    newPosition.xyz += weight * termPosition;
    newNormal.xyz += weight * termNormal;
    return;
  }
  for (int n = 0; n < 4; n++) {
    float pull = weights[n] + (n == 0 ? leastWeight : 0.0);
    if (pull != 0.0) {
      mat4 joint = matrixAt(firstJoint + int(joints[n]));
      newPosition += pull * (joint * vec4(termPosition, 1));
      newNormal += pull * moveNormal(joint, termNormal);
    }
  }
}
