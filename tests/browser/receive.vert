#version 300 es
// Passes on an attribute's bits. probe.js fills in its type, and the function that takes them.
layout(location = 0) in TYPE value;
flat out uvec4 received;

void main() {
  received = BITS(value);
  gl_Position = vec4(0, 0, 0, 1);
}
