// One input's share of a vector, and the widest way to load it. Include it after tensor.glsl.
#if !T_WRITTEN

// Elements in one access: 1 is a plain load, and 0 says that one element fills the vector.
layout(constant_id = OPERAND_CONSTANT(T_NUMBER)) const int NAMED(CHUNK_) = 1;
// Bit 0: it changes along the reduced axes, else it is loaded once. For invocations in step, bit 1:
// it is the same for all; bit 2: their vectors make a line.
layout(constant_id = OPERAND_CONSTANT(T_NUMBER) + 1) const int NAMED(TRAITS_) = 1;
const bool NAMED(MOVES_) = (NAMED(TRAITS_) & 1) != 0;

T_BITS NAMED(vector_)[VECTOR];

void NAMED(load_vector_)(uint positions[VIEWS]) {
    const int view = T_NUMBER - OUTPUTS + 1;
    uvec4 chunk;
#if T_KIND == BUFFER
    if ((NAMED(TRAITS_) & 4) != 0) {
        chunk = uvec4(read_line(NAMED(address_)(positions[view]), 0), 0, 0);
        [[unroll]] for (int i = 0; i < VECTOR; i++) NAMED(vector_)[i] = NAMED(pick_)(chunk, i);
        return;
    }
#endif
    uint first = positions[view] + ((NAMED(TRAITS_) & 2) != 0 ? 0u : lane_offset(view));
    [[unroll]] for (int i = 0; i < VECTOR; i++) {
        int k = i % max(NAMED(CHUNK_), 1);
        uint stride = T_KIND == BUFFER && NAMED(CHUNK_) > 1 ? 1u : neighbour_stride(view);
        uint position = first + uint(i) * stride;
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
