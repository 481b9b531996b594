// A kernel names its buffers result, a, b and c.

typealias In = StructuredBuffer<float>;
typealias In4 = StructuredBuffer<float4>;
typealias Out = RWStructuredBuffer<float>;
typealias Out4 = RWStructuredBuffer<float4>;

static const uint WIDTH = COLUMNS / 4;  // of a row, in vectors

float4x4 load_block(In4 a, uint i, uint stride) {
    return float4x4(a[i], a[i + stride], a[i + 2 * stride], a[i + 3 * stride]);
}

void store_block(Out4 result, uint i, uint stride, float4x4 block) {
    [ForceUnroll] for (uint row = 0; row < 4; row++) result[i + row * stride] = block[row];
}
