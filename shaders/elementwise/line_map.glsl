// outputs = compute(inputs) along dense rows, with TILE_X elements for each workgroup of eight. It is
// for drivers on which read_line is much faster than a load for each invocation.

const int SHARE = CHUNK_out;  // elements in eight bytes
const int LINE_COUNT = GROUP_TILE / (8 * SHARE), BATCH = LINE_COUNT % 4 == 0 ? 4 : 1;

#define LOAD_REPEATED(name, k) load_repeated_##name(corners[k]);
#define LOAD_LINE(name, k) load_line_##name(corners[k], min(batch, last), n);
#define FROM_LINE(name, k) from_line_##name(i)
#define FROM_ROW(name, k) load_##name(step_to(k, corners[k], ivec2(x, 0)))
#define DECLARE_SHARES(name, k) uvec4 shares_##name[BATCH];
#define START_SHARE(name, k) shares_##name[n] = uvec4(0);
#define TO_SHARE(name, k) insert_##name(shares_##name[n], i, result_##name);
#define STORE_SHARE(name, k) \
    store_chunk_##name(corners[k] + uint((line * 8 + lane) * SHARE), SHARE, shares_##name[n]);
#define TO_ROW(name, k) store_##name(corners[k] + uint(x), result_##name);

void map_by_group() {
    // Such a driver reads a uniform address even where no invocation is active, so all stay in range.
    uint corners[OPERANDS];
    int first = find_tile(min(group_number(), tile_count() - 1u), corners).x;
    int start = min(first, plane_size().x - TILE_X), lane = int(line_lane());
    [[unroll]] for (int k = 0; k < OPERANDS; k++) corners[k] += uint(start) * stride(k, 0);
    if (group_number() >= tile_count()) return;

    if (!RAGGED || start == first) {
        EACH_OUTPUT(DECLARE_SHARES)
        EACH_INPUT(LOAD_REPEATED)
        const int last = LINE_COUNT - BATCH;
        [[dont_unroll]] for (int batch = 0; batch <= last; batch += BATCH) {
            // A store has a branch for each invocation. With none among them, lines overlap in the CPU.
            [[unroll]] for (int n = 0; n < BATCH; n++) {
                EACH_INPUT(LOAD_LINE)
                EACH_OUTPUT(START_SHARE)
                [[unroll]] for (int i = 0; i < SHARE; i++) {
                    COMPUTE(FROM_LINE);
                    EACH_OUTPUT(TO_SHARE)
                }
            }
            [[unroll]] for (int n = 0; n < BATCH; n++) {
                int line = batch + n;
                EACH_OUTPUT(STORE_SHARE)
            }
        }
    } else {
        [[dont_unroll]] for (int x = first - start + lane; x < TILE_X; x += 8) {
            COMPUTE(FROM_ROW);
            EACH_OUTPUT(TO_ROW)
        }
    }
}
