// One reduction of a row. Include it for each, with the names of reduce.glsl and all_reduce.glsl.
// GET_INPUTS loads the `k`-th vectors of a step, which `element(k, i)` makes a term of.

Total row_total() {
    Total total = IDENTITY;
    EACH_STEP(vector) {
        Term roots[DEPTH], terms[WIDTH];
        [[unroll]] for (int k = 0; k < DEPTH; k++) {
            GET_INPUTS
            [[unroll]] for (int i = 0; i < WIDTH; i++) terms[i] = element(k, i);
            // A ring: each join takes the two oldest terms and appends one, so the last is the root.
            [[unroll]] for (int i = 0; i < WIDTH - 1; i++) {
                terms[i] = join(terms[2 * i % WIDTH], terms[(2 * i + 1) % WIDTH]);
            }
            roots[k] = terms[max(WIDTH - 2, 0)];
        }
        [[unroll]] for (int k = DEPTH - 1; k > 0; k--) {
            Term both = join(roots[k & k - 1], roots[k]);
            roots[k & k - 1] = in_row(k) ? both : roots[k & k - 1];
        }
        Total more = combine(total, widen(roots[0]));
        total = in_row(0) ? more : total;
    }
    return ROW_THREADS > 1u ? all_reduce(total, me, 1u, ROW_THREADS) : total;
}
