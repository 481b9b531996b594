// The workgroup is one row of invocations, which all read the same elements of `a`. A CPU driver
// makes those loads once for all its SIMD lanes; only `b` is gathered, and tall blocks make that rare.

// Four neighbours in `b` can be loaded at once: 1 along its rows, 2 along k.
CONSTANT(int, CHUNKS) = 0;

VALUE from_b[DEPTH][COLUMNS];

void load_from_b(uint k, uint column, int depth, int chunks) {
    uvec4 chunk = uvec4(0);
    [[unroll]] for (int n = 0; n < depth * COLUMNS; n++) {
        int d = chunks == 2 ? n % depth : n / COLUMNS, j = chunks == 2 ? n / depth : n % COLUMNS;
        uint first = chunks == 1 ? min(column + j, column_count() - 4u) : column + j;
        uint position = position_in_b(k + d, first);
        if (chunks != 0 && n % 4 == 0) chunk = load_chunk_b(position, 4);
        from_b[d][j] = decode_b(chunks != 0 ? extract_b(chunk, n % 4) : load_b(position));
    }
}

void add_products(uint k, int depth) {
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        [[unroll]] for (int d = 0; d < depth; d++) {
            VALUE from_a = decode_a(load_a(position_in_a(top + i, k + d)));
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                sums[i][j] = multiply_add(from_a, from_b[d][j], sums[i][j]);
            }
        }
    }
}

void main() {
    find_block(BLOCK_ROWS, BLOCK_COLUMNS);
    uint column = left + local_id() * COLUMNS;
    // lavapipe 26 runs a uniform load once more after its loop has ended, hence each min.
    uint deep = length_of_k() / DEPTH * DEPTH;
    if (deep > 0u) {
        [[dont_unroll]] for (uint k = 0u; k < deep; k += DEPTH) {
            load_from_b(min(k, deep - DEPTH), column, DEPTH, CHUNKS);
            add_products(min(k, deep - DEPTH), DEPTH);
        }
    }
    [[dont_unroll]] for (uint k = deep; k < length_of_k(); k++) {
        load_from_b(min(k, length_of_k() - 1u), column, 1, CHUNKS & 1);
        add_products(min(k, length_of_k() - 1u), 1);
    }
    if (group_number() >= block_count()) return;
    // A store is much code on a CPU, so this loop stays rolled. An index would put `sums` in memory.
    [[dont_unroll]] for (uint row = 0u; row < min(ROWS, row_count() - top); row++) {
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            VALUE sum = sums[0][j];
            [[unroll]] for (int i = 1; i < ROWS; i++) sum = row == i ? sums[i][j] : sum;
            store_sum(top + row, column + j, sum);
        }
    }
}
