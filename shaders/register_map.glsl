// out = compute(inputs), with a tile for each invocation. One row of a tile makes a vectorised loop;
// several rows transpose in registers, or pack and unpack whole texels.
//
// EACH_INPUT(F) is F(name, number) for each input, and ARGUMENTS(F) the same with commas between.

#define LOAD_TILE(name, k) load_tile_##name(corners[k]);
#define FROM_TILE(name, k) tile_##name[i]
#define FROM_MEMORY(name, k) load_##name(step_to(k, corners[k], cell))

void map_in_registers() {
    if (invocation_number() >= tile_count()) return;
    uint corners[OPERANDS];
    ivec2 corner = find_tile(invocation_number(), corners);
    if (SHIFTED) corner.x -= int(lead_out(corners[0], CHUNK_out));
    [[unroll]] for (int k = 0; k < OPERANDS; k++) corners[k] += uint(corner.x) * stride(k, 0);
    if (ONE_LANE && lead_out(corners[0], 4) != pass_lane()) return;

    if (!RAGGED || (inside(corner) && inside(corner + ivec2(TILE_X, TILE_Y) - 1))) {
        EACH_INPUT(LOAD_TILE)
        [[unroll]] for (int i = 0; i < TILE; i++) tile_out[i] = compute(ARGUMENTS(FROM_TILE));
        store_tile_out(corners[0]);
    } else {
        // Edges are few, so this loop stays rolled and the shader small.
        ivec2 low = ivec2(max(-corner.x, 0), 0);
        ivec2 high = min(plane_size() - corner, ivec2(TILE_X, TILE_Y));
        ivec2 cell = low;
        [[dont_unroll]] while (all(lessThan(cell, high))) {
            store_out(step_to(0, corners[0], cell), compute(ARGUMENTS(FROM_MEMORY)));
            cell = cell.x + 1 < high.x ? ivec2(cell.x + 1, cell.y) : ivec2(low.x, cell.y + 1);
        }
    }
}
