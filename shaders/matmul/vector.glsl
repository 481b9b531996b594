// One row of half floats times a matrix whose neighbours in memory lie along its rows. Each weight
// is used once, so it goes straight into registers. Here the DOWN invocations of a column share out
// the steps along k, DEPTH at a time, and add up their sums at the end.

// Elements in one load: along k in `a`, and along the rows in `b`. None crosses an edge.
CONSTANT(int, CHUNK_a) = 1;
CONSTANT(int, CHUNK_b) = 1;

const uint STEPS = DOWN * uint(DEPTH);

shared VALUE parts[DOWN * BLOCK_COLUMNS];

// The invocations' chunks are interleaved, so that neighbours touch neighbours.
uint own_column(int j) {
    return (j / CHUNK_b * ACROSS + gl_LocalInvocationID.x % ACROSS) * CHUNK_b + j % CHUNK_b;
}

uint tops[COLUMNS];  // the positions of its columns in `b`

void add_products(uint k, int depth, int chunk_a) {
    uvec4 from_a, from_b;
    [[unroll]] for (int d = 0; d < depth; d++) {
        uint at = position_in_a(0u, k + d);
        if (d % chunk_a == 0) from_a = chunk_a > 1 ? load_chunk_a(at, chunk_a) : uvec4(load_a(at));
        VALUE factor = decode_a(extract_a(from_a, d % chunk_a));
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            at = tops[j] + (k + d) * k_strides().y;
            if (j % CHUNK_b == 0) from_b = CHUNK_b > 1 ? load_chunk_b(at, CHUNK_b) : uvec4(load_b(at));
            sums[0][j] = multiply_add(factor, decode_b(extract_b(from_b, j % CHUNK_b)), sums[0][j]);
        }
    }
}

void main() {
    find_block(1u, BLOCK_COLUMNS);
    [[unroll]] for (int j = 0; j < COLUMNS; j++) {
        tops[j] = position_in_b(0u, min(left + own_column(j), column_count() - CHUNK_b));
    }
    uint y = gl_LocalInvocationID.x / ACROSS, whole = length_of_k() / STEPS * STEPS;
    [[dont_unroll]] for (uint k = y * DEPTH; k < whole; k += STEPS) add_products(k, DEPTH, CHUNK_a);
    [[dont_unroll]] for (uint k = whole + y; k < length_of_k(); k += DOWN) add_products(k, 1, 1);

    [[unroll]] for (int j = 0; j < COLUMNS; j++) parts[y * BLOCK_COLUMNS + own_column(j)] = sums[0][j];
    barrier();
    if (group_number() >= block_count()) return;
    for (uint column = gl_LocalInvocationID.x; column < BLOCK_COLUMNS; column += WORKGROUP) {
        VALUE sum = parts[column];
        [[unroll]] for (uint n = 1u; n < DOWN; n++) sum = plus(sum, parts[n * BLOCK_COLUMNS + column]);
        store_sum(0u, left + column, sum);
    }
}
