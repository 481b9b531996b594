// An invocation's share of one operand in a step along its row. Include it after tensor.glsl.

bool NAMED(is_chunk_)() { return T_KIND == BUFFER && WIDTH > 1 && WIDTH * T_BYTES >= 4; }

uint NAMED(origin_)() { return origins[T_NUMBER]; }

// Where the `i`-th element of this invocation's `k`-th vector is, in the step that starts at `first`.
uint NAMED(position_)(uint first, int k, int i) {
    uint vector = first + uint(k) * ROW_THREADS + thread_id;
    if (RAGGED) vector = min(vector, vector_count() - 1u);
    uint stride = mix(row_stride(T_NUMBER), 1u, NAMED(is_chunk_)());
    return origins[T_NUMBER] + (vector * uint(WIDTH) + uint(i)) * stride;
}

#if T_WRITTEN
// A step's results are stored together: on a CPU, stores between them would keep them from overlapping.
T_BITS NAMED(results_)[DEPTH][WIDTH];

void NAMED(put_)(uint first) {
    [[unroll]] for (int k = 0; k < DEPTH; k++) {
        if (!in_row(k)) continue;
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int i = 0; i < WIDTH; i++) {
            if (NAMED(is_chunk_)()) NAMED(insert_)(chunk, i, NAMED(results_)[k][i]);
            else NAMED(store_)(NAMED(position_)(first, k, i), NAMED(results_)[k][i]);
        }
        if (NAMED(is_chunk_)()) NAMED(store_chunk_)(NAMED(position_)(first, k, 0), WIDTH, chunk);
    }
}
#else
T_BITS NAMED(vectors_)[DEPTH][WIDTH];

void NAMED(get_)(uint first, int k) {
    uvec4 chunk;
#if T_KIND == BUFFER
    if (LINES && WIDTH * T_BYTES == 8) {
        // lavapipe 26 runs a uniform load once more after its loop has ended.
        uint vector = min(first, vector_count() - uint(DEPTH) * ROW_THREADS);
        chunk.xy = read_line(NAMED(address_)(origins[T_NUMBER] + vector * uint(WIDTH)), k);
    } else if (NAMED(is_chunk_)()) {
        chunk = NAMED(load_chunk_)(NAMED(position_)(first, k, 0), WIDTH);
    }
#endif
    [[unroll]] for (int i = 0; i < WIDTH; i++) {
        if (NAMED(is_chunk_)()) NAMED(vectors_)[k][i] = NAMED(extract_)(chunk, i);
        else NAMED(vectors_)[k][i] = NAMED(load_)(NAMED(position_)(first, k, i));
    }
}
#endif
