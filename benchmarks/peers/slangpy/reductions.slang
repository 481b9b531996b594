// A workgroup takes a row, except in sum_columns.

groupshared float partial[GROUP];

float group_sum(uint t, float4 value) {
    var total = WaveActiveSum(value.x + value.y + value.z + value.w);
    let lanes = WaveGetLaneCount();
    if (lanes < GROUP) {
        partial[t / lanes] = total;
        GroupMemoryBarrierWithGroupSync();
        total = 0;
        for (uint i = 0; i < GROUP / lanes; i++) total += partial[i];
        GroupMemoryBarrierWithGroupSync();
    }
    return total;
}

float group_max(uint t, float value) {
    var top = WaveActiveMax(value);
    let lanes = WaveGetLaneCount();
    if (lanes < GROUP) {
        partial[t / lanes] = top;
        GroupMemoryBarrierWithGroupSync();
        for (uint i = 0; i < GROUP / lanes; i++) top = max(top, partial[i]);
        GroupMemoryBarrierWithGroupSync();
    }
    return top;
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void sum_rows(uint row: SV_GroupID, uint t: SV_GroupIndex, Out result, In4 a) {
    float4 sum = 0;
    for (uint i = t; i < WIDTH; i += GROUP) sum += a[row * WIDTH + i];
    let total = group_sum(t, sum);
    if (t == 0) result[row] = total;
}

// A thread adds up a slice of ROWS rows.
[shader("compute"), numthreads(GROUP, 1, 1)]
void sum_columns(uint2 id: SV_DispatchThreadID, Out4 result, In4 a) {
    float4 sum = 0;
    for (uint i = 0; i < ROWS; i++) sum += a[(id.y * ROWS + i) * WIDTH + id.x];
    result[id.y * WIDTH + id.x] = sum;
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void matmul_vector(uint row: SV_GroupID, uint t: SV_GroupIndex, Out result, In4 a, In4 b) {
    float4 sum = 0;
    for (uint i = t; i < WIDTH; i += GROUP) sum += a[row * WIDTH + i] * b[i];
    let total = group_sum(t, sum);
    if (t == 0) result[row] = total;
}

// The maximum and the sum are found in one pass: the sum is rescaled as the maximum grows.
[shader("compute"), numthreads(GROUP, 1, 1)]
void softmax(uint row: SV_GroupID, uint t: SV_GroupIndex, Out4 result, In4 a) {
    float top = -3e38;
    float4 sum = 0;
    for (uint i = t; i < WIDTH; i += GROUP) {
        let x = a[row * WIDTH + i];
        let higher = max(top, max(max(x.x, x.y), max(x.z, x.w)));
        sum = sum * exp(top - higher) + exp(x - higher);
        top = higher;
    }
    let highest = group_max(t, top);
    let scale = 1 / group_sum(t, sum * exp(top - highest));
    for (uint i = t; i < WIDTH; i += GROUP)
        result[row * WIDTH + i] = exp(a[row * WIDTH + i] - highest) * scale;
}

[shader("compute"), numthreads(GROUP, 1, 1)]
void layer_norm(uint row: SV_GroupID, uint t: SV_GroupIndex, Out4 result, In4 a, In4 b, In4 c) {
    float4 sum = 0, squares = 0;
    for (uint i = t; i < WIDTH; i += GROUP) {
        let x = a[row * WIDTH + i];
        sum += x;
        squares += x * x;
    }
    let mean = group_sum(t, sum) / COLUMNS;
    let scale = rsqrt(group_sum(t, squares) / COLUMNS - mean * mean + EPSILON);
    for (uint i = t; i < WIDTH; i += GROUP)
        result[row * WIDTH + i] = (a[row * WIDTH + i] - mean) * scale * b[i] + c[i];
}
