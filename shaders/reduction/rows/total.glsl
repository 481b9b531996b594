// One reduction of a row. Include it for each, with the names of reduce.glsl and all_reduce.glsl.
// GET_INPUTS(vector) loads what `element(i)` makes a term of.

Total row_total() {
    Total total = IDENTITY;
    EACH_STEP(vector) {
        Term terms[DEPTH * WIDTH];
        [[unroll]] for (int k = 0; k < DEPTH; k++) {
            GET_INPUTS(vector + uint(k) * ROW_THREADS)
            [[unroll]] for (int i = 0; i < WIDTH; i++) terms[k * WIDTH + i] = element(i);
        }
        // A ring: each join takes the two oldest terms and appends one, so the last is the root.
        [[unroll]] for (int i = 0; i < DEPTH * WIDTH - 1; i++) {
            terms[i] = join(terms[2 * i % (DEPTH * WIDTH)], terms[(2 * i + 1) % (DEPTH * WIDTH)]);
        }
        total = combine(total, widen(terms[max(DEPTH * WIDTH - 2, 0)]));
    }
    return ROW_THREADS > 1u ? all_reduce(total, me, 1u, ROW_THREADS) : total;
}
