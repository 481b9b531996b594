// Each invocation reads its own windows of `b`, and all of a workgroup read the same elements of `a`.
// A CPU driver makes those loads once for all its SIMD lanes, and tall blocks make the gathers rare.
// On a GPU this is for what gains nothing from tiles: textures, and few channels to a group.

// Each row has a channel of `b` to itself.
CONSTANT(bool, DEPTHWISE) = false;
// The steps of a turn lie along one axis. Unless that slides the window, one check serves them all.
CONSTANT(bool, IN_RUNS) = false;
CONSTANT(bool, SLIDES) = false;
// Channels in one load of `b`, such as a texel. They lie along k, or if DEPTHWISE along the rows.
CONSTANT(int, CHUNK_b) = 1;
// Four rows of `out` are one texel, or one aligned chunk.
CONSTANT(bool, STORES_CHUNKS) = false;
// The rows have one axis, and no block crosses its end.
CONSTANT(bool, WHOLE_BLOCKS) = false;

uvec4 windows[COLUMNS];

// The invocations' columns are interleaved, so that neighbours touch neighbours.
uint own_column(int j) { return left + uint(j) * ACROSS + local_id(); }

// Return the element of `a` in the block's `i`-th row.
VALUE weight(int i, Place step) {
#if defined(HAS_INT64) && A_BYTES == 4
    // In this form a CPU takes one addition for each row, and adds the step as it loads.
    if (WHOLE_BLOCKS) {
        int64_t apart = int(axis_stride(FIRST_ROW_AXIS, A)), along = int(step.at[A]);
        uint64_t first = packUint2x32(address_a(at_row(corner, top).at[A]));
        return decode_a(read4(Unwritten(unpackUint2x32(first + 4 * apart * i + 4 * along))));
    }
#endif
    return decode_a(load_a(at_row(corner, top + i).at[A] + step.at[A]));
}

void add_products(uint k, int depth) {
    Place steps[DEPTH];
    VALUE from_b[DEPTH][COLUMNS];
    uvec4 chunks[COLUMNS];
    [[unroll]] for (int d = 0; d < depth; d++) {
        if (d == 0 || !IN_RUNS) steps[d] = at_step(k + d);
        else steps[d] = moved(steps[0], d, 0, 1);
        uvec4 shift = uvec4(steps[d].at[B], in_window(steps[IN_RUNS && !SLIDES ? 0 : d]).yzw);
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            if (d % CHUNK_b == 0) chunks[j] = read_window(windows[j] + shift, CHUNK_b, true);
            from_b[d][j] = decode_b(extract_b(chunks[j], d % CHUNK_b));
        }
    }
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        [[unroll]] for (int d = 0; d < depth; d++) {
            VALUE from_a = weight(i, steps[d]);
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                sums[i][j] = multiply_add(from_a, from_b[d][j], sums[i][j]);
            }
        }
    }
}

void add_depthwise_products(uint k) {
    Place step = at_step(k);
    uvec4 chunks[COLUMNS];
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        VALUE from_a = weight(i, step);
        uint channel = min(top + i, row_count() - 1u) / CHUNK_b * CHUNK_b;
        uvec4 shift = in_window(step) + uvec4(at_row(nowhere(), channel).at[B], 0, 0, 0);
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            if (i % CHUNK_b == 0) chunks[j] = read_window(windows[j] + shift, CHUNK_b, true);
            sums[i][j] = multiply_add(from_a, decode_b(extract_b(chunks[j], i % CHUNK_b)), sums[i][j]);
        }
    }
}

const int BAND = ROWS < 4 ? ROWS : 4;

void store_band(uint row, uint column, VALUE band[BAND]) {
    if (column >= column_count()) return;
    Place place = at_column(corner, column);
    if (STORES_CHUNKS) {
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int i = 0; i < BAND; i++) {
            OUT_BITS bits = finished(band[i], at_row(place, row + i));
            insert_out(chunk, i, row + i < row_count() ? bits : OUT_BITS(0));
        }
        store_chunk_out(at_row(place, row).at[OUT], 4, chunk);
    } else {
        // Rolled, it has one copy of an epilogue.
        [[dont_unroll]] for (uint i = 0u; i < min(BAND, row_count() - row); i++) {
            Place own = at_row(place, row + i);
            VALUE sum = band[0];
            [[unroll]] for (int n = 1; n < BAND; n++) sum = i == n ? band[n] : sum;
            store_out(own.at[OUT], finished(sum, own));
        }
    }
}

void main() {
    find_block(BLOCK_ROWS, BLOCK_COLUMNS);
    [[unroll]] for (int j = 0; j < COLUMNS; j++) windows[j] = in_window(at_column(corner, own_column(j)));
    if (DEPTHWISE) {
        [[dont_unroll]] for (uint k = first_k; k < end_k; k++) add_depthwise_products(k);
    } else {
        uint deep = end_k - (end_k - first_k) % DEPTH;
        // lavapipe 26 runs a uniform load once more after its loop has ended, hence the min.
        [[dont_unroll]] for (uint k = first_k; k < deep; k += DEPTH) add_products(min(k, deep - DEPTH), DEPTH);
        if (!IN_RUNS) {
            [[dont_unroll]] for (uint k = deep; k < end_k; k++) add_products(k, 1);
        }
    }
    if (group_number() >= block_count()) return;
    // A store is much code on a CPU, so this loop stays rolled. An index would put `sums` in memory.
    uint bands = (min(ROWS, row_count() - top) + BAND - 1) / BAND;
    [[dont_unroll]] for (uint number = 0u; number < bands * COLUMNS; number++) {
        VALUE band[BAND];
        [[unroll]] for (int i = 0; i < ROWS; i++) {
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                int own = i / BAND * COLUMNS + j;
                band[i % BAND] = own == 0 || number == own ? sums[i][j] : band[i % BAND];
            }
        }
        store_band(top + number / COLUMNS * BAND, own_column(int(number % COLUMNS)), band);
    }
}
