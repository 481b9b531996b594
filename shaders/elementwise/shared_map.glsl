// outputs = compute(inputs), with a tile for each workgroup. Transposed inputs go via shared memory,
// so that neighbouring invocations both read and write neighbouring addresses, as a GPU wants.

#define LOAD_SHARED(name, k) load_shared_##name(corners[k], corner);
#define FROM_SHARED(name, k) from_shared_##name(corners[k], cell)

void map_by_group() {
    if (group_number() >= tile_count()) return;  // the whole group leaves, so none misses the barrier
    uint corners[OPERANDS];
    ivec2 corner = find_tile(group_number(), corners);
    [[unroll]] for (int k = 0; k < OPERANDS; k++) corners[k] += uint(corner.x) * stride(k, 0);

    EACH_INPUT(LOAD_SHARED)
    barrier();
    for (int i = int(gl_LocalInvocationID.x); i < GROUP_TILE; i += int(gl_WorkGroupSize.x)) {
        ivec2 cell = ivec2(i % TILE_X, i / TILE_X);
        if (inside(corner + cell)) {
            COMPUTE(FROM_SHARED);
            EACH_OUTPUT(TO_MEMORY)
        }
    }
}
