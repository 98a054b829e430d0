@group(0) @binding(0) var<storage, read_write> received: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> coverage: array<atomic<u32>>;

// Notes what a vertex received, and draws nothing.
fn note(vertex: u32, bits: vec4u) -> vec4f {
    received[vertex] = bits;
    return vec4f(2.0, 2.0, 2.0, 1.0);
}

@vertex
fn floats(@builtin(vertex_index) vertex: u32, @location(0) value: vec4f) -> @builtin(position) vec4f {
    return note(vertex, bitcast<vec4u>(value));
}

@vertex
fn signed_integers(@builtin(vertex_index) vertex: u32, @location(0) value: vec4i) -> @builtin(position) vec4f {
    return note(vertex, bitcast<vec4u>(value));
}

@vertex
fn unsigned_integers(@builtin(vertex_index) vertex: u32, @location(0) value: vec4u) -> @builtin(position) vec4f {
    return note(vertex, value);
}

@fragment
fn nothing() -> @location(0) vec4f {
    return vec4f();
}

// Puts each vertex at a place that follows from its number.
@vertex
fn scatter(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    let mixed = (vertex + 1u) * (vertex + 7u) * 0x9e3779b9u + vertex * 0x85ebca6bu;
    return vec4f(vec2f(vec2u(mixed >> 22u, (mixed >> 12u) & 1023u)) / 540.0 - 0.95, 0.5, 1.0);
}

@fragment
fn count(@builtin(position) position: vec4f, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let side = u32(round(sqrt(f32(arrayLength(&coverage) / 2u))));
    let pixel = vec2u(position.xy);
    atomicAdd(&coverage[2u * (pixel.y * side + pixel.x) + u32(!is_front)], 1u);
    return vec4f();
}
