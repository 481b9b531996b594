// The transposed input is ROWS by COLUMNS.

static const uint HEIGHT = ROWS / 4;

[shader("compute"), numthreads(8, 8, 1)]
void transpose_blocks(uint2 id: SV_DispatchThreadID, Out4 result, In4 a) {
    let block = transpose(load_block(a, id.x * COLUMNS + id.y, WIDTH));
    store_block(result, id.y * ROWS + id.x, HEIGHT, block);
}

[shader("compute"), numthreads(8, 8, 1)]
void add_transposed(uint2 id: SV_DispatchThreadID, Out4 result, In4 a, In4 b) {
    let i = id.y * ROWS + id.x;
    let block = transpose(load_block(b, id.x * COLUMNS + id.y, WIDTH));
    store_block(result, i, HEIGHT, load_block(a, i, HEIGHT) + block);
}

// Four planes of COLUMNS pixels become one of four channels.
[shader("compute"), numthreads(GROUP, 1, 1)]
void interleave(uint2 id: SV_DispatchThreadID, Out4 result, In4 a) {
    let block = transpose(load_block(a, id.y * COLUMNS + id.x, WIDTH));
    store_block(result, id.y * COLUMNS + 4 * id.x, 1, block);
}

groupshared float tile[32][33];  // padded against bank conflicts

[shader("compute"), numthreads(32, 8, 1)]
void transpose_tiles(uint2 group: SV_GroupID, uint2 t: SV_GroupThreadID, Out result, In a) {
    let corner = 32 * group;
    for (uint y = t.y; y < 32; y += 8) tile[y][t.x] = a[(corner.x + y) * COLUMNS + corner.y + t.x];
    GroupMemoryBarrierWithGroupSync();
    for (uint y = t.y; y < 32; y += 8)
        result[(corner.y + y) * ROWS + corner.x + t.x] = tile[t.x][y];
}
