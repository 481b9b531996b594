// outputs = compute(inputs) along dense rows, with TILE_X elements for each workgroup of eight. It is
// for drivers on which read_line is much faster than a load for each invocation.

const int SHARE = CHUNK_out;  // elements in eight bytes

#define LOAD_LINE(name, k) load_line_##name(corners[k], line);
#define FROM_LINE(name, k) from_line_##name(i)
#define FROM_ROW(name, k) load_##name(step_to(k, corners[k], ivec2(x, 0)))
#define START_SHARE(name, k) uvec4 share_##name = uvec4(0);
#define TO_SHARE(name, k) place_##name(share_##name, i, result_##name);
#define STORE_SHARE(name, k) \
    store_chunk_##name(corners[k] + uint((line * 8 + lane) * SHARE), SHARE, share_##name);
#define TO_ROW(name, k) store_##name(corners[k] + uint(x), result_##name);

void map_by_group() {
    // Such a driver reads a uniform address even where no invocation is active, so all stay in range.
    uint corners[OPERANDS];
    int first = find_tile(min(group_number(), tile_count() - 1u), corners).x;
    int start = min(first, plane_size().x - TILE_X), lane = int(gl_LocalInvocationID.x);
    [[unroll]] for (int k = 0; k < OPERANDS; k++) corners[k] += uint(start) * stride(k, 0);
    if (group_number() >= tile_count()) return;

    if (!RAGGED || start == first) {
        [[unroll]] for (int line = 0; line < GROUP_TILE / (8 * SHARE); line++) {
            EACH_INPUT(LOAD_LINE)
            EACH_OUTPUT(START_SHARE)
            [[unroll]] for (int i = 0; i < SHARE; i++) {
                COMPUTE(FROM_LINE);
                EACH_OUTPUT(TO_SHARE)
            }
            EACH_OUTPUT(STORE_SHARE)
        }
    } else {
        [[dont_unroll]] for (int x = first - start + lane; x < TILE_X; x += 8) {
            COMPUTE(FROM_ROW);
            EACH_OUTPUT(TO_ROW)
        }
    }
}
