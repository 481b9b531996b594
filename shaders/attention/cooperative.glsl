// The products of tiles.glsl by the device's own matrix instructions, for float16. The weights are
// rounded to float16 too, and the sums are float32. As matmul/cooperative.glsl, it is written with
// NVIDIA's extension, and subgroups are full and have SUBGROUP invocations.

#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_NV_cooperative_matrix : require

#include "attention/tiles.glsl"

// One instruction adds (M, K) times (K, N) to (M, N). Each is a multiple of 8.
CONSTANT(int, M) = 8;
CONSTANT(int, N) = 8;
CONSTANT(int, K) = 8;
CONSTANT(uint, SUBGROUP) = 1;

#define MatrixA fcoopmatNV<16, gl_ScopeSubgroup, M, K>
#define MatrixB fcoopmatNV<16, gl_ScopeSubgroup, K, N>
#define Sums fcoopmatNV<32, gl_ScopeSubgroup, M, N>

// A subgroup's matrices are interleaved with the others'.
const uint DOWN = WORKGROUP / SUBGROUP / ACROSS;
const int OWN_ROWS = int(ROWS / DOWN) / M, OWN_COLUMNS = int(COLUMNS / ACROSS) / N;
const int OWN_WIDTH = int(WIDTH / ACROSS) / N;
Sums products[OWN_ROWS * OWN_COLUMNS], sums[OWN_ROWS * OWN_WIDTH];

uint own_row(int i) { return (i * DOWN + gl_SubgroupID / ACROSS) * M; }
uint own_column(int j) { return (j * ACROSS + gl_SubgroupID % ACROSS) * N; }
uint row_of_weights(int i) { return WEIGHTS + own_row(i) * WEIGHTS_PITCH; }

void clear_products() {
    [[unroll]] for (int n = 0; n < OWN_ROWS * OWN_COLUMNS; n++) products[n] = Sums(0.0);
}

void add_products(uint depth) {
    [[unroll]] for (uint d = 0u; d < DEPTH; d += K / 8) {
        MatrixA own[OWN_ROWS];
        [[unroll]] for (int i = 0; i < OWN_ROWS; i++) coopMatLoadNV(own[i], runs, own_row(i) * PITCH + d, PITCH, false);
        [[unroll]] for (int j = 0; j < OWN_COLUMNS; j++) {
            MatrixB other;
            coopMatLoadNV(other, runs, OTHERS + own_column(j) * PITCH + d, PITCH, true);
            [[unroll]] for (int i = 0; i < OWN_ROWS; i++) {
                int n = i * OWN_COLUMNS + j;
                products[n] = coopMatMulAddNV(own[i], other, products[n]);
            }
        }
    }
}

void put_products() {
    [[unroll]] for (int n = 0; n < OWN_ROWS * OWN_COLUMNS; n++) {
        uint at = row_of_weights(n / OWN_COLUMNS) + own_column(n % OWN_COLUMNS) / 4u;
        coopMatStoreNV(products[n], runs, at, WEIGHTS_PITCH, false);
    }
}

float product_at(uint row, uint first, int j) {
    return uintBitsToFloat(runs[WEIGHTS + row * WEIGHTS_PITCH + first / 4u + j / 4][j % 4]);
}

// They fill the first half of each row.
void put_weights(uint row, uint first, float weights[STRETCH]) {
    [[unroll]] for (int j = 0; j < STRETCH; j += 8) {
        uvec4 run;
        [[unroll]] for (int k = 0; k < 4; k++) run[k] = packFloat2x16(f16vec2(weights[j + 2 * k], weights[j + 2 * k + 1]));
        runs[WEIGHTS + row * WEIGHTS_PITCH + (first + j) / 8u] = run;
    }
}

void clear_sums() {
    [[unroll]] for (int n = 0; n < OWN_ROWS * OWN_WIDTH; n++) sums[n] = Sums(0.0);
}

// No invocation knows which of a matrix's elements it holds, so the factors become a matrix too,
// in the half of each row that the weights leave.
void divide_sums() {
    [[dont_unroll]] for (uint n = gl_LocalInvocationID.x; n < ROWS * N / 4; n += WORKGROUP) {
        uint row = n % ROWS;
        runs[WEIGHTS + row * WEIGHTS_PITCH + COLUMNS / 8u + n / ROWS] = uvec4(floatBitsToUint(row_factors[row]));
    }
    barrier();
    [[unroll]] for (int i = 0; i < OWN_ROWS; i++) {
        Sums factors;
        coopMatLoadNV(factors, runs, row_of_weights(i) + COLUMNS / 8u, WEIGHTS_PITCH, false);
        [[unroll]] for (int j = 0; j < OWN_WIDTH; j++) sums[i * OWN_WIDTH + j] = sums[i * OWN_WIDTH + j] / factors;
    }
}

void add_weighted_lines() {
    [[unroll]] for (uint column = 0u; column < COLUMNS; column += K) {
        MatrixA weights[OWN_ROWS];
        [[unroll]] for (int i = 0; i < OWN_ROWS; i++) {
            coopMatLoadNV(weights[i], runs, row_of_weights(i) + column / 8u, WEIGHTS_PITCH, false);
        }
        [[unroll]] for (int j = 0; j < OWN_WIDTH; j++) {
            MatrixB lines;
            coopMatLoadNV(lines, runs, OTHERS + column * SUMMED_PITCH + own_column(j) / 8u, SUMMED_PITCH, false);
            [[unroll]] for (int i = 0; i < OWN_ROWS; i++) {
                int n = i * OWN_WIDTH + j;
                sums[n] = coopMatMulAddNV(weights[i], lines, sums[n]);
            }
        }
    }
}

// The sums leave through the tile of weights, COLUMNS features at a time.
void write_sums() {
    const uint fours = (WIDTH < COLUMNS ? WIDTH : COLUMNS) / 4u;
    [[dont_unroll]] for (uint first = 0u; first < WIDTH; first += COLUMNS) {
        [[unroll]] for (int n = 0; n < OWN_ROWS * OWN_WIDTH; n++) {  // a fixed index keeps them in registers
            int i = n / OWN_WIDTH, j = n % OWN_WIDTH;
            uint at = row_of_weights(i) + own_column(j % OWN_COLUMNS) / 4u;
            if (j / OWN_COLUMNS * COLUMNS == first) coopMatStoreNV(sums[n], runs, at, WEIGHTS_PITCH, false);
        }
        barrier();
        [[dont_unroll]] for (uint n = gl_LocalInvocationID.x; n < ROWS * fours; n += WORKGROUP) {
            uint row = n / fours;
            vec4 four = uintBitsToFloat(runs[WEIGHTS + row * WEIGHTS_PITCH + n % fours]);
            write_result(row, first + n % fours * 4u, four * row_factors[row]);
        }
        barrier();
    }
}
