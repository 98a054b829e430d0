// direct3d.rs defines VECTOR as float4, int4 or uint4. Places come from a second vertex buffer.

void pass_on(float4 place : PLACE, VECTOR value : VALUE,
             out float4 position : SV_Position, nointerpolation out VECTOR passed : VALUE) {
    position = place;
    passed = value;
}

VECTOR store(float4 position : SV_Position, nointerpolation VECTOR passed : VALUE) : SV_Target {
    return passed;
}

float4 scatter(float4 place : PLACE) : SV_Position {
    return place;
}

// With additive blending, this counts how often a pixel is covered.
float4 count() : SV_Target {
    return float4(1.0, 1.0, 1.0, 1.0);
}
