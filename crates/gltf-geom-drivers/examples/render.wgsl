@group(0) @binding(0) var<uniform> to_view: mat4x4f;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
}

@vertex
fn place(@location(0) position: vec3f) -> Point {
    let seen = (to_view * vec4f(position, 1.0)).xyz;
    return Point(vec4f(seen.xy, 0.5 - 0.5 * seen.z, 1.0), seen);
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    // Points and lines have no face, and get the least light.
    let face = cross(dpdx(point.seen), dpdy(point.seen));
    let light = abs(dot(face, vec3f(-0.36, 0.48, 0.8))) / max(length(face), 1e-12);
    return vec4f(vec3f(0.9, 0.6, 0.3) * (0.1 + 0.9 * light * light), 1.0);
}
