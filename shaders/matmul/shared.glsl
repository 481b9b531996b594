// The workgroup copies DEPTH steps of both operands into shared memory, and multiplies from there.

// Neighbours in memory lie along k, so neighbouring invocations should load along it too.
CONSTANT(bool, A_ALONG_K) = false;
CONSTANT(bool, B_ALONG_K) = false;

// The extra element puts the steps of one row or column into different banks.
shared VALUE tile_a[DEPTH * (BLOCK_ROWS + 1u)];
shared VALUE tile_b[DEPTH * (BLOCK_COLUMNS + 1u)];

// Return the step, and the row or column, of a tile's nth element.
uvec2 cell(uint n, uint side, bool along_k) {
    return along_k ? uvec2(n % DEPTH, n / DEPTH) : uvec2(n / side, n % side);
}

// Past the end of k both tiles hold zeros.
void load_tiles(uint k) {
    uint last = length_of_k() - 1u;
    for (uint n = gl_LocalInvocationID.x; n < DEPTH * BLOCK_ROWS; n += gl_WorkGroupSize.x) {
        uvec2 at = cell(n, BLOCK_ROWS, A_ALONG_K);
        VALUE value = decode(load_a(position_in_a(top + at.y, min(k + at.x, last))));
        tile_a[at.x * (BLOCK_ROWS + 1u) + at.y] = k + at.x <= last ? value : VALUE(0);
    }
    for (uint n = gl_LocalInvocationID.x; n < DEPTH * BLOCK_COLUMNS; n += gl_WorkGroupSize.x) {
        uvec2 at = cell(n, BLOCK_COLUMNS, B_ALONG_K);
        VALUE value = decode(load_b(position_in_b(min(k + at.x, last), left + at.y)));
        tile_b[at.x * (BLOCK_COLUMNS + 1u) + at.y] = k + at.x <= last ? value : VALUE(0);
    }
}

// The invocations' rows and columns are interleaved, so that neighbours touch neighbours.
void main() {
    find_block(BLOCK_ROWS, BLOCK_COLUMNS);
    uint x = gl_LocalInvocationID.x % ACROSS, y = gl_LocalInvocationID.x / ACROSS;
    for (uint k = 0u; k < length_of_k(); k += DEPTH) {
        load_tiles(k);
        barrier();
        for (uint d = 0u; d < DEPTH; d++) {
            VALUE from_b[COLUMNS];
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                from_b[j] = tile_b[d * (BLOCK_COLUMNS + 1u) + x + j * ACROSS];
            }
            [[unroll]] for (int i = 0; i < ROWS; i++) {
                VALUE from_a = tile_a[d * (BLOCK_ROWS + 1u) + y + i * DOWN];
                [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                    sums[i][j] = plus(sums[i][j], times(from_a, from_b[j]));
                }
            }
        }
        barrier();
    }
    if (group_number() >= block_count()) return;
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            store_sum(top + y + i * DOWN, left + x + j * ACROSS, sums[i][j]);
        }
    }
}
