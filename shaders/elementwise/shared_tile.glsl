// One operand's share of a workgroup's square tile. Include it after register_tile.glsl.

#if !T_WRITTEN
// 1 if neighbours in memory lie along y. Only such an operand goes through shared memory.
const int NAMED(TRANSPOSED_) = BY_GROUP && NAMED(ALONG_Y_) ? 1 : 0;

// The extra column puts the elements of a column into different banks.
shared T_BITS NAMED(shared_)[NAMED(TRANSPOSED_) * TILE_X * (TILE_Y + 1) + 1];

void NAMED(load_shared_)(uint position, ivec2 corner) {
    if (NAMED(TRANSPOSED_) == 0) return;
    for (int i = int(gl_LocalInvocationID.x); i < GROUP_TILE; i += int(gl_WorkGroupSize.x)) {
        ivec2 cell = ivec2(i / TILE_Y, i % TILE_Y);
        if (inside(corner + cell)) {
            NAMED(shared_)[i + cell.x] = NAMED(load_)(step_to(T_NUMBER, position, cell));
        }
    }
}

T_BITS NAMED(from_shared_)(uint position, ivec2 cell) {
    if (NAMED(TRANSPOSED_) == 0) return NAMED(load_)(step_to(T_NUMBER, position, cell));
    return NAMED(shared_)[cell.x * (TILE_Y + 1) + cell.y];
}
#endif
