// One operand's way from memory into registers. tiles.glsl includes it for each, after defining
// T_NAME, and the other T_ macros for the rows of `a` or the columns of `b`.
//
// A tile is STEPS along k by T_SIDE, and a cell is a step and a place along that side.

// Neighbours in memory lie along k, so neighbouring invocations load along it too; else across it.
CONSTANT(bool, NAMED(ALONG_K_)) = false;
// Elements in one load. Chunks are aligned, and none crosses an edge of the matrix.
CONSTANT(int, NAMED(CHUNK_)) = 1;

const uint NAMED(CHUNKS_) = T_SIDE * STEPS / uint(NAMED(CHUNK_));
const int NAMED(LOADS_) = int((NAMED(CHUNKS_) + WORKGROUP - 1u) / WORKGROUP);  // by each invocation

uint NAMED(origins_)[NAMED(LOADS_)];  // the positions of its chunks in the first tile
uvec4 NAMED(fetched_)[NAMED(LOADS_)];

// From a cell to its neighbour in memory. lavapipe misreads a choice between two constant vectors.
uvec2 NAMED(direction_)() { return uvec2(uint(NAMED(ALONG_K_)), uint(!NAMED(ALONG_K_))); }

// Return the first cell of a tile's `number`-th run of `length_` neighbours.
uvec2 NAMED(cell_)(uint number, uint length_) {
    uint runs = (NAMED(ALONG_K_) ? STEPS : T_SIDE) / length_;
    uvec2 cell = uvec2(number % runs * length_, number / runs);
    return NAMED(ALONG_K_) ? cell : cell.yx;
}

// The chunks of a small tile may not go round. The invocations left over repeat the first ones.
bool NAMED(owns_)(int n) {
    return NAMED(CHUNKS_) % WORKGROUP == 0u || gl_LocalInvocationID.x + n * WORKGROUP < NAMED(CHUNKS_);
}
uvec2 NAMED(own_cell_)(int n) {
    uint number = gl_LocalInvocationID.x + n * WORKGROUP;
    return NAMED(cell_)(NAMED(owns_)(n) ? number : number % NAMED(CHUNKS_), NAMED(CHUNK_));
}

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
