// outputs = compute(inputs), with a tile for each invocation. One row of a tile makes a vectorised loop;
// several rows transpose in registers, or pack and unpack whole texels.
//
// EACH_INPUT(F) is F(name, number) for each input, and EACH_OUTPUT(F) for each output. COMPUTE(F) sets
// the outputs' `result_` from F(name, number) of the inputs. The first output, `out`, shapes the tiles.

#define LOAD_TILE(name, k) load_tile_##name(corners[k]);
#define FROM_TILE(name, k) tile_##name[i]
#define FROM_MEMORY(name, k) load_##name(step_to(k, corners[k], cell))
#define TO_TILE(name, k) tile_##name[i] = result_##name;
#define STORE_TILE(name, k) store_tile_##name(corners[k]);
#define TO_MEMORY(name, k) store_##name(step_to(k, corners[k], cell), result_##name);

#ifdef ONLY_TABLES_WRITTEN
#define lead_out(position, count) 0u
#endif

void map_in_registers() {
    if (invocation_number() >= tile_count()) return;
    uint corners[OPERANDS];
    ivec2 corner = find_tile(invocation_number(), corners);
    if (SHIFTED) corner.x -= int(lead_out(corners[0], CHUNK_out));
    [[unroll]] for (int k = 0; k < OPERANDS; k++) corners[k] += uint(corner.x) * stride(k, 0);
    if (ONE_LANE && lead_out(corners[0], 4) != pass_lane()) return;

    if (!RAGGED || (inside(corner) && inside(corner + ivec2(TILE_X, TILE_Y) - 1))) {
        EACH_INPUT(LOAD_TILE)
        [[unroll]] for (int i = 0; i < TILE; i++) {
            COMPUTE(FROM_TILE);
            EACH_OUTPUT(TO_TILE)
        }
        EACH_OUTPUT(STORE_TILE)
    } else if (RAGGED) {  // said again, or SwiftShader keeps the loop
        // Edges are few, so this loop stays rolled and the shader small.
        ivec2 low = ivec2(max(-corner.x, 0), 0);
        ivec2 high = min(plane_size() - corner, ivec2(TILE_X, TILE_Y));
        ivec2 cell = low;
        [[dont_unroll]] while (all(lessThan(cell, high))) {
            COMPUTE(FROM_MEMORY);
            EACH_OUTPUT(TO_MEMORY)
            cell = cell.x + 1 < high.x ? ivec2(cell.x + 1, cell.y) : ivec2(low.x, cell.y + 1);
        }
    }
}
