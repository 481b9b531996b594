// One input's share of a vector, and the widest way to load it. Include it after tensor.glsl.
#if !T_WRITTEN

// Elements in one access: 1 is a plain load, and 0 says that one element fills the vector.
layout(constant_id = OPERAND_CONSTANT(T_NUMBER)) const int NAMED(CHUNK_) = 1;
// It changes along the reduced axes. Otherwise it is loaded once.
layout(constant_id = OPERAND_CONSTANT(T_NUMBER) + 1) const bool NAMED(MOVES_) = true;

T_BITS NAMED(vector_)[VECTOR];

void NAMED(load_vector_)(uint positions[VIEWS]) {
    const int view = T_NUMBER - OUTPUTS + 1;
    uvec4 chunk;
    [[unroll]] for (int i = 0; i < VECTOR; i++) {
        int k = i % max(NAMED(CHUNK_), 1);
        uint stride = T_KIND == BUFFER && NAMED(CHUNK_) > 1 ? 1u : neighbour_stride(view);
        uint position = positions[view] + uint(i) * stride;
        if (NAMED(CHUNK_) > 1) {
            if (k == 0) chunk = NAMED(load_chunk_)(position, NAMED(CHUNK_));
            NAMED(vector_)[i] = NAMED(pick_)(chunk, k);
        } else if (NAMED(CHUNK_) == 1 || i == 0) {
            NAMED(vector_)[i] = NAMED(load_)(position);
        } else {
            NAMED(vector_)[i] = NAMED(vector_)[0];
        }
    }
}

#endif
