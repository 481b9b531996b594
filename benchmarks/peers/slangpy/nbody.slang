// ROWS bodies, with positions in a, velocities in b and masses in c.

float4 body(In a, In c, uint i) {
    return float4(a[3 * i], a[3 * i + 1], a[3 * i + 2], c[i]);
}

float3 pull(float3 position, float4 other) {
    let offset = other.xyz - position;
    let inverse = rsqrt(dot(offset, offset) + SOFTENING);
    return offset * (other.w * inverse * inverse * inverse);
}

void advance(Out result, In b, uint i, float3 position, float3 acceleration) {
    [ForceUnroll] for (uint axis = 0; axis < 3; axis++) {
        let velocity = b[3 * i + axis] + TIME_STEP * acceleration[axis];
        result[3 * i + axis] = position[axis] + TIME_STEP * velocity;
        result[3 * (ROWS + i) + axis] = velocity;
    }
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void nbody(uint i: SV_DispatchThreadID, Out result, In a, In b, In c) {
    let position = body(a, c, i).xyz;
    float3 acceleration = 0;
    for (uint j = 0; j < ROWS; j++) acceleration += pull(position, body(a, c, j));
    advance(result, b, i, position, acceleration);
}

groupshared float4 bodies[GROUP];

[shader("compute"), numthreads(GROUP, 1, 1)]
void nbody_tiles(uint i: SV_DispatchThreadID, uint t: SV_GroupIndex, Out result, In a, In b, In c) {
    let position = body(a, c, i).xyz;
    float3 acceleration = 0;
    for (uint start = 0; start < ROWS; start += GROUP) {
        bodies[t] = body(a, c, start + t);
        GroupMemoryBarrierWithGroupSync();
        for (uint j = 0; j < GROUP; j++) acceleration += pull(position, bodies[j]);
        GroupMemoryBarrierWithGroupSync();
    }
    advance(result, b, i, position, acceleration);
}
