// One operand's way from memory into registers. tiles.glsl includes it for each, after defining
// T_NAME, and the other T_ macros for the rows of `a` or the columns of `b`.

#include "matmul/cells.glsl"

uint NAMED(origins_)[NAMED(LOADS_)];  // the positions of its chunks in the first tile

// A chunk past the side repeats the last one.
uint NAMED(position_)(uvec2 cell) {
    uint last = T_COUNT - (NAMED(ALONG_K_) ? 1u : uint(NAMED(CHUNK_)));
    return T_POSITION(cell.x, min(T_CORNER + cell.y, last));
}

uvec4 NAMED(read_)(uint position) {
    if (NAMED(CHUNK_) > 1) return NAMED(load_chunk_)(position, NAMED(CHUNK_));
    uvec4 chunk = uvec4(0);
    NAMED(insert_)(chunk, 0, NAMED(load_)(position));
    return chunk;
}

// Past the end of k both tiles hold zeros.
uvec4 NAMED(read_checked_)(uint k, uvec2 cell) {
    uint last = length_of_k() - (NAMED(ALONG_K_) ? uint(NAMED(CHUNK_)) : 1u);
    uvec4 chunk = NAMED(read_)(NAMED(position_)(uvec2(min(k + cell.x, last), cell.y)));
    return mix(uvec4(0), chunk, bvec4(k + cell.x <= last));
}

// The last tile is the only one that can cross the end of k.
void NAMED(fetch_last_)(uint k) {
    [[unroll]] for (int n = 0; n < NAMED(LOADS_); n++) {
        NAMED(origins_)[n] = NAMED(position_)(NAMED(own_cell_)(n));
        NAMED(fetched_)[n] = NAMED(read_checked_)(k, NAMED(own_cell_)(n));
    }
}

void NAMED(fetch_)(uint k) {
    [[unroll]] for (int n = 0; n < NAMED(LOADS_); n++) {
        NAMED(fetched_)[n] = NAMED(read_)(NAMED(origins_)[n] + k * T_K_STRIDE);
    }
}

#undef T_NAME
#undef T_SIDE
#undef T_CORNER
#undef T_COUNT
#undef T_POSITION
#undef T_K_STRIDE
