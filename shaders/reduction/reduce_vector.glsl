// One input's share of a vector, and the widest way to load it. Include it after tensor.glsl.
#if !T_WRITTEN

// Elements in one access: 1 is a plain load, and 0 says that one element fills the vector.
CONSTANT(int, NAMED(CHUNK_)) = 1;
// It changes along the reduced axes; else it is loaded once.
CONSTANT(bool, NAMED(MOVES_)) = true;
// For invocations in lockstep: all have the same vector, or their vectors make a line,
// which is aligned to LINE_ bytes.
CONSTANT(bool, NAMED(UNIFORM_)) = false;
CONSTANT(int, NAMED(LINE_)) = 0;

T_BITS NAMED(vector_)[VECTOR];

void NAMED(load_vector_)(uint positions[OPERANDS]) {
    const int view = T_NUMBER - OUTPUTS + 1;
    uvec4 chunk;
#if T_KIND == BUFFER
    if (NAMED(LINE_) != 0) {
        uvec2 at = NAMED(address_)(positions[view]);
        chunk = uvec4(NAMED(LINE_) == 8 ? read_line(at, 0) : read_line_by_words(at, 0), 0, 0);
        [[unroll]] for (int i = 0; i < VECTOR; i++) NAMED(vector_)[i] = NAMED(extract_)(chunk, i);
        return;
    }
#endif
    uint first = positions[view] + (NAMED(UNIFORM_) ? 0u : lane_offset(view));
    [[unroll]] for (int i = 0; i < VECTOR; i++) {
        int k = i % max(NAMED(CHUNK_), 1);
        uint stride = T_KIND == BUFFER && NAMED(CHUNK_) > 1 ? 1u : neighbour_stride(view);
        uint position = first + uint(i) * stride;
        if (NAMED(CHUNK_) > 1) {
            if (k == 0) chunk = NAMED(load_chunk_)(position, NAMED(CHUNK_));
            NAMED(vector_)[i] = NAMED(extract_)(chunk, k);
        } else if (NAMED(CHUNK_) == 1 || i == 0) {
            NAMED(vector_)[i] = NAMED(load_)(position);
        } else {
            NAMED(vector_)[i] = NAMED(vector_)[0];
        }
    }
}

#endif
