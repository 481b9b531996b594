// An invocation's share of one operand in a step along its row. Include it after tensor.glsl.

bool NAMED(is_chunk_)() { return T_KIND == BUFFER && WIDTH > 1 && WIDTH * T_BYTES >= 4; }

uint NAMED(position_)(uint vector, int i) {
    return origins[T_NUMBER] + ((vector + thread_id) * uint(WIDTH) + uint(i)) * row_stride(T_NUMBER);
}

#if T_WRITTEN
// A step's results are stored together: on a CPU, stores between them would keep them from overlapping.
T_BITS NAMED(results_)[DEPTH][WIDTH];

void NAMED(put_)(uint first) {
    [[unroll]] for (int k = 0; k < DEPTH; k++) {
        uint vector = first + uint(k) * ROW_THREADS;
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int i = 0; i < WIDTH; i++) {
            if (NAMED(is_chunk_)()) NAMED(insert_)(chunk, i, NAMED(results_)[k][i]);
            else NAMED(store_)(NAMED(position_)(vector, i), NAMED(results_)[k][i]);
        }
        if (NAMED(is_chunk_)()) NAMED(store_chunk_)(NAMED(position_)(vector, 0), WIDTH, chunk);
    }
}
#else
T_BITS NAMED(vector_)[WIDTH];

void NAMED(get_)(uint vector) {
    uvec4 chunk;
#if T_KIND == BUFFER
    if (LINES && WIDTH * T_BYTES == 8) {
        // lavapipe 26 runs a uniform load once more after its loop has ended.
        uint first = min(vector, vector_count() - ROW_THREADS) * uint(WIDTH);
        chunk.xy = read_line(NAMED(address_)(origins[T_NUMBER] + first), 0);
    } else if (NAMED(is_chunk_)()) {
        chunk = NAMED(load_chunk_)(NAMED(position_)(vector, 0), WIDTH);
    }
#endif
    [[unroll]] for (int i = 0; i < WIDTH; i++) {
        if (NAMED(is_chunk_)()) NAMED(vector_)[i] = NAMED(extract_)(chunk, i);
        else NAMED(vector_)[i] = NAMED(load_)(NAMED(position_)(vector, i));
    }
}
#endif
