// An invocation's share of one operand in a step along its row. Include it after tensor.glsl.

T_BITS NAMED(vector_)[WIDTH];
bool NAMED(is_chunk_)() { return T_KIND == BUFFER && WIDTH > 1 && WIDTH * T_BYTES >= 4; }

uint NAMED(position_)(uint vector, int i) {
    return origins[T_NUMBER] + ((vector + member) * uint(WIDTH) + uint(i)) * row_stride(T_NUMBER);
}

#if T_WRITTEN
void NAMED(put_)(uint vector) {
    uvec4 chunk = uvec4(0);
    [[unroll]] for (int i = 0; i < WIDTH; i++) {
        if (NAMED(is_chunk_)()) NAMED(place_)(chunk, i, NAMED(vector_)[i]);
        else NAMED(store_)(NAMED(position_)(vector, i), NAMED(vector_)[i]);
    }
    if (NAMED(is_chunk_)()) NAMED(store_chunk_)(NAMED(position_)(vector, 0), WIDTH, chunk);
}
#else
void NAMED(get_)(uint vector) {
    uvec4 chunk;
#if T_KIND == BUFFER
    if (LINES && WIDTH * T_BYTES == 8) {
        // lavapipe 26 runs a uniform load once more after its loop has ended.
        uint first = min(vector, vector_count() - TEAM) * uint(WIDTH);
        chunk.xy = read_line(NAMED(address_)(origins[T_NUMBER] + first), 0);
    } else if (NAMED(is_chunk_)()) {
        chunk = NAMED(load_chunk_)(NAMED(position_)(vector, 0), WIDTH);
    }
#endif
    [[unroll]] for (int i = 0; i < WIDTH; i++) {
        if (NAMED(is_chunk_)()) NAMED(vector_)[i] = NAMED(pick_)(chunk, i);
        else NAMED(vector_)[i] = NAMED(load_)(NAMED(position_)(vector, i));
    }
}
#endif
