// The products of tiles.glsl by multiply-adds. An invocation's columns, and its bands of four rows,
// are interleaved with the others', so that neighbours read neighbouring lines.

#include "attention/tiles.glsl"

const uint DOWN = WORKGROUP / ACROSS;
const int OWN_ROWS = int(ROWS / DOWN), OWN_COLUMNS = int(COLUMNS / ACROSS);
float products[OWN_ROWS * OWN_COLUMNS];

uint own_row(int i) { return (i / 4 * DOWN + gl_LocalInvocationID.x / ACROSS) * 4 + i % 4; }
uint own_column(int j) { return j * ACROSS + gl_LocalInvocationID.x % ACROSS; }

void clear_products() {
    [[unroll]] for (int n = 0; n < OWN_ROWS * OWN_COLUMNS; n++) products[n] = 0.0;
}

void add_products(uint depth) {
    [[dont_unroll]] for (uint d = 0u; d < depth; d++) {
        uvec4 others[OWN_COLUMNS];
        [[unroll]] for (int j = 0; j < OWN_COLUMNS; j++) others[j] = runs[OTHERS + own_column(j) * PITCH + d];
        [[unroll]] for (int i = 0; i < OWN_ROWS; i++) {
            uvec4 own = runs[own_row(i) * PITCH + d];
            [[unroll]] for (int k = 0; k < RUN; k++) {
                [[unroll]] for (int j = 0; j < OWN_COLUMNS; j++) {
                    int n = i * OWN_COLUMNS + j;
                    products[n] = fma(element_of(own, k), element_of(others[j], k), products[n]);
                }
            }
        }
    }
}

// The products lie by columns, so that a band is a run. Metal cannot store a part of one.
uint run_of_product(uint row, uint column) { return WEIGHTS + column * (ROWS / 4u + 1u) + row / 4u; }

void put_products() {
    [[unroll]] for (int n = 0; n < OWN_ROWS / 4 * OWN_COLUMNS; n++) {
        int i = n / OWN_COLUMNS * 4, j = n % OWN_COLUMNS;
        vec4 band;
        [[unroll]] for (int k = 0; k < 4; k++) band[k] = products[(i + k) * OWN_COLUMNS + j];
        runs[run_of_product(own_row(i), own_column(j))] = floatBitsToUint(band);
    }
}

float product_at(uint row, uint first, int j) {
    return uintBitsToFloat(runs[run_of_product(row, first + j)][row % 4u]);
}

void put_weights(uint row, uint first, float weights[STRETCH]) {
    [[unroll]] for (int j = 0; j < STRETCH; j += 4) {
        vec4 four = vec4(weights[j], weights[j + 1], weights[j + 2], weights[j + 3]);
        runs[WEIGHTS + row * WEIGHTS_PITCH + (first + j) / 4u] = floatBitsToUint(four);
    }
}

// An invocation sums one run of some rows. A low tile has too few to go round.
const uint SUMS_DOWN = WORKGROUP / SUMMED_RUNS;
const int SUMMED_ROWS = int((ROWS + SUMS_DOWN - 1u) / SUMS_DOWN), FOURS = int(RUN / 4u);
vec4 sums[SUMMED_ROWS * FOURS];

uint summed_row(int i) { return i * SUMS_DOWN + gl_LocalInvocationID.x / SUMMED_RUNS; }
uint summed_run() { return gl_LocalInvocationID.x % SUMMED_RUNS; }
float factor_of(int i) { return row_factors[summed_row(i) % ROWS]; }

void clear_sums() {
    [[unroll]] for (int n = 0; n < SUMMED_ROWS * FOURS; n++) sums[n] = vec4(0);
}

void divide_sums() {
    [[unroll]] for (int n = 0; n < SUMMED_ROWS * FOURS; n++) sums[n] /= factor_of(n / FOURS);
}

void add_weighted_lines() {
    if (SUMS_DOWN > ROWS && summed_row(0) >= ROWS) return;
    [[dont_unroll]] for (uint column = 0u; column < COLUMNS; column += 4u) {
        uvec4 lines[4];
        [[unroll]] for (int j = 0; j < 4; j++) lines[j] = runs[OTHERS + (column + j) * SUMMED_PITCH + summed_run()];
        [[unroll]] for (int i = 0; i < SUMMED_ROWS; i++) {
            vec4 weights = uintBitsToFloat(runs[WEIGHTS + summed_row(i) * WEIGHTS_PITCH + column / 4u]);
            [[unroll]] for (int j = 0; j < 4; j++) {
                [[unroll]] for (int k = 0; k < RUN; k++) {
                    int n = i * FOURS + k / 4;
                    sums[n][k % 4] = fma(weights[j], element_of(lines[j], k), sums[n][k % 4]);
                }
            }
        }
    }
}

void write_sums() {
    [[unroll]] for (int n = 0; n < SUMMED_ROWS * FOURS; n++) {
        int i = n / FOURS;
        write_result(summed_row(i), summed_run() * RUN + n % FOURS * 4, sums[n] * factor_of(i));
    }
}
