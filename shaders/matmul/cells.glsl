// Which parts of one operand's tile each invocation brings from memory. It needs T_NAME and T_SIDE.
//
// A tile is STEPS along k by T_SIDE, and a cell is a step and a place along that side.

// Neighbours in memory lie along k, so neighbouring invocations load along it too; else across it.
CONSTANT(bool, NAMED(ALONG_K_)) = false;
// Elements in one load. Chunks are aligned, and none crosses an edge of the matrix.
CONSTANT(int, NAMED(CHUNK_)) = 1;

const uint NAMED(CHUNKS_) = T_SIDE * STEPS / uint(NAMED(CHUNK_));
const int NAMED(LOADS_) = int((NAMED(CHUNKS_) + WORKGROUP - 1u) / WORKGROUP);  // by each invocation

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
