// One operand's share of an invocation's tile, and the widest way to move it. Include it after
// tensor.glsl, with T_NUMBER as the operand's number in the loop.

// Elements in one access; 1 is a plain load or store.
CONSTANT(int, NAMED(CHUNK_)) = 1;
// Neighbours in memory lie along y.
CONSTANT(bool, NAMED(ALONG_Y_)) = false;
// Positions fall along x.
CONSTANT(bool, NAMED(MIRRORED_)) = false;
// Every tile has the same elements. A compiler that can see that loads them once for a subgroup.
CONSTANT(bool, NAMED(UNIFORM_)) = false;
CONSTANT(bool, NAMED(BROADCAST_X_)) = false;
CONSTANT(bool, NAMED(BROADCAST_Y_)) = false;

T_BITS NAMED(tile_)[TILE];

// Where the tile's i-th element, in this operand's memory order, is.
ivec2 NAMED(cell_)(int i) {
    ivec2 cell = NAMED(ALONG_Y_) ? ivec2(i / TILE_Y, i % TILE_Y) : ivec2(i % TILE_X, i / TILE_X);
    return ivec2(mix(cell.x, TILE_X - 1 - cell.x, NAMED(MIRRORED_)), cell.y);
}

int NAMED(slot_)(int i) {
    ivec2 cell = NAMED(cell_)(i);
    return cell.y * TILE_X + cell.x;
}

// A broadcast is known when specializing, so that the compiler merges the repeated loads.
uint NAMED(position_)(uint corner, int i) {
    ivec2 moves = ivec2(!NAMED(BROADCAST_X_), !NAMED(BROADCAST_Y_));
    return step_to(T_NUMBER, corner, NAMED(cell_)(i) * moves);
}

#if T_WRITTEN
T_BITS NAMED(result_);  // of the latest COMPUTE

void NAMED(store_tile_)(uint corner) {
    [[unroll]] for (int i = 0; i < TILE; i += NAMED(CHUNK_)) {
        uint position = NAMED(position_)(corner, i);
        if (NAMED(CHUNK_) == 1) {
            NAMED(store_)(position, NAMED(tile_)[NAMED(slot_)(i)]);
        } else {
            uvec4 chunk = uvec4(0);
            [[unroll]] for (int k = 0; k < NAMED(CHUNK_); k++) {
                NAMED(insert_)(chunk, k, NAMED(tile_)[NAMED(slot_)(i + k)]);
            }
            NAMED(store_chunk_)(position, NAMED(CHUNK_), chunk);
        }
    }
}
#else
void NAMED(load_tile_)(uint corner) {
    corner = mix(corner, first_position(T_NUMBER), NAMED(UNIFORM_));
    [[unroll]] for (int i = 0; i < TILE; i += NAMED(CHUNK_)) {
        uint position = NAMED(position_)(corner, i);
        if (NAMED(CHUNK_) == 1) {
            NAMED(tile_)[NAMED(slot_)(i)] = NAMED(load_)(position);
        } else {
            uvec4 chunk = NAMED(load_chunk_)(position, NAMED(CHUNK_));
            [[unroll]] for (int k = 0; k < NAMED(CHUNK_); k++) {
                NAMED(tile_)[NAMED(slot_)(i + k)] = NAMED(extract_)(chunk, k);
            }
        }
    }
}
#endif
