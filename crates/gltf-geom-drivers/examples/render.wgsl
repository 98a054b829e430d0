struct Surface {
    base_color: vec4f,
    // The three columns of the UV transform, and which set of UVs it applies to.
    u: vec2f,
    v: vec2f,
    offset: vec2f,
    uv_set: f32,
    // Fragments with less alpha are dropped.
    alpha_cutoff: f32,
}

// From the mesh to the view, for each joint. A rigid mesh has one, which moves all its vertices.
@group(0) @binding(0) var<storage> joints: array<mat4x4f>;
@group(1) @binding(0) var<uniform> surface: Surface;
@group(1) @binding(1) var image: texture_2d<f32>;
@group(1) @binding(2) var image_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) uv0: vec2f,
    @location(2) uv1: vec2f,
    @location(3) color: vec4f,
    @location(4) joints: vec4u,
    @location(5) weights: vec4f,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
    @location(1) uv: vec2f,
    @location(2) color: vec4f,
}

@vertex
fn place(vertex: Vertex) -> Point {
    let last = arrayLength(&joints) - 1;
    var blended = vec4f();
    for (var n = 0; n < 4; n++) {
        blended += vertex.weights[n] * (joints[min(vertex.joints[n], last)] * vec4f(vertex.position, 1.0));
    }
    // A vertex without any weight follows its first joint.
    if blended.w == 0.0 {
        blended = joints[min(vertex.joints.x, last)] * vec4f(vertex.position, 1.0);
    }
    let seen = blended.xyz;
    let uv = select(vertex.uv0, vertex.uv1, surface.uv_set == 1.0);
    return Point(
        vec4f(seen.xy, 0.5 - 0.5 * seen.z, 1.0),
        seen,
        uv.x * surface.u + uv.y * surface.v + surface.offset,
        vertex.color * surface.base_color,
    );
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    let color = point.color * textureSample(image, image_sampler, point.uv);
    // Points and lines have no face, and get the least light.
    let face = cross(dpdx(point.seen), dpdy(point.seen));
    let light = abs(dot(face, vec3f(-0.36, 0.48, 0.8))) / max(length(face), 1e-12);
    if color.a < surface.alpha_cutoff {
        discard;
    }
    return vec4f(color.rgb * (0.1 + 0.9 * light * light), 1.0);
}
