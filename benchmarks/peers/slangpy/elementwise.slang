[shader("compute"), numthreads(GROUP, 1, 1)]
void copy(uint i: SV_DispatchThreadID, Out4 result, In4 a) {
    result[i] = a[i];
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void add(uint i: SV_DispatchThreadID, Out4 result, In4 a, In4 b) {
    result[i] = a[i] + b[i];
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void accumulate(uint i: SV_DispatchThreadID, Out4 result, In4 a) {
    result[i] += a[i];
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void gelu(uint i: SV_DispatchThreadID, Out4 result, In4 a) {
    let x = a[i];
    result[i] = 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
}

[shader("compute"), numthreads(16, 16, 1)]
void stencil(uint2 id: SV_DispatchThreadID, Out result, In a) {
    let i = id.y * COLUMNS + id.x;
    if (any(id == 0) || any(id == uint2(COLUMNS, ROWS) - 1)) result[i] = a[i];
    else result[i] = 0.25 * (a[i - COLUMNS] + a[i + COLUMNS] + a[i - 1] + a[i + 1]);
}

// Four RGB pixels fill three words. b is the mean and c the deviation.
[shader("compute"), numthreads(GROUP, 1, 1)]
void preprocess(uint2 id: SV_DispatchThreadID, Out4 result, StructuredBuffer<uint> a, In b, In c) {
    let i = 3 * ((CROP_TOP + id.y) * WIDTH + (CROP_LEFT + CROP_SIDE) / 4 - 1 - id.x);
    let p = unpackUnorm4x8ToFloat(a[i]);
    let q = unpackUnorm4x8ToFloat(a[i + 1]);
    let r = unpackUnorm4x8ToFloat(a[i + 2]);
    let at = id.y * (CROP_SIDE / 4) + id.x;
    let plane = CROP_SIDE * CROP_SIDE / 4;
    result[at] = (float4(r.y, q.z, p.w, p.x) - b[0]) / c[0];
    result[at + plane] = (float4(r.z, q.w, q.x, p.y) - b[1]) / c[1];
    result[at + 2 * plane] = (float4(r.w, r.x, q.y, p.z) - b[2]) / c[2];
}
