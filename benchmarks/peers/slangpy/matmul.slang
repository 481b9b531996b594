// A thread keeps 8 rows by 4 columns of the result.

static const uint DEPTH = INNER / 4;

[shader("compute"), numthreads(8, 8, 1)]
void matmul_blocks(uint2 id: SV_DispatchThreadID, Out4 result, In4 a, In4 b) {
    float4x4 upper = 0, lower = 0;
    for (uint k = 0; k < DEPTH; k++) {
        let right = load_block(b, k * COLUMNS + id.x, WIDTH);
        upper += mul(load_block(a, 8 * id.y * DEPTH + k, DEPTH), right);
        lower += mul(load_block(a, (8 * id.y + 4) * DEPTH + k, DEPTH), right);
    }
    store_block(result, 8 * id.y * WIDTH + id.x, WIDTH, upper);
    store_block(result, (8 * id.y + 4) * WIDTH + id.x, WIDTH, lower);
}

// 64 by 32 of a, and 32 by 32 of b.
groupshared float4x4 left_tile[16][8];
groupshared float4x4 right_tile[8][8];

[shader("compute"), numthreads(8, 8, 1)]
void matmul_tiles(uint2 id: SV_DispatchThreadID, uint2 t: SV_GroupThreadID,
                  Out4 result, In4 a, In4 b) {
    float4x4 upper = 0, lower = 0;
    for (uint start = 0; start < DEPTH; start += 8) {
        left_tile[2 * t.y][t.x] = load_block(a, 8 * id.y * DEPTH + start + t.x, DEPTH);
        left_tile[2 * t.y + 1][t.x] = load_block(a, (8 * id.y + 4) * DEPTH + start + t.x, DEPTH);
        right_tile[t.y][t.x] = load_block(b, (start + t.y) * COLUMNS + id.x, WIDTH);
        GroupMemoryBarrierWithGroupSync();
        for (uint k = 0; k < 8; k++) {
            let right = right_tile[k][t.x];
            upper += mul(left_tile[2 * t.y][k], right);
            lower += mul(left_tile[2 * t.y + 1][k], right);
        }
        GroupMemoryBarrierWithGroupSync();
    }
    store_block(result, 8 * id.y * WIDTH + id.x, WIDTH, upper);
    store_block(result, (8 * id.y + 4) * WIDTH + id.x, WIDTH, lower);
}
