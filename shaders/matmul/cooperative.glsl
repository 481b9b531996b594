// float16 products by the device's own matrix instructions. Here ACROSS and DOWN count subgroups,
// and ROWS, COLUMNS and DEPTH count matrices. The operands go through shared memory, which gives
// any view and any edge the dense and aligned rows that a matrix is loaded from.
//
// It is written with NVIDIA's extension, which every glslang has, and becomes Khronos's afterwards.
// Subgroups are full, and have SUBGROUP invocations.

#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_NV_cooperative_matrix : require

// One instruction adds (M, K) times (K, N) to (M, N). Each is a multiple of 8.
CONSTANT(int, M) = 8;
CONSTANT(int, N) = 8;
CONSTANT(int, K) = 8;
CONSTANT(uint, SUBGROUP) = 1;
CONSTANT(uint, SHARED_RUNS) = 1;

#define MatrixA fcoopmatNV<16, gl_ScopeSubgroup, M, K>
#define MatrixB fcoopmatNV<16, gl_ScopeSubgroup, K, N>
#define Sums fcoopmatNV<32, gl_ScopeSubgroup, M, N>

const uint HEIGHT = BLOCK_ROWS * uint(M), WIDTH = BLOCK_COLUMNS * uint(N);
const uint STEPS = uint(DEPTH * K);
// Narrower loads would take too many registers beside the sums.
const int LEAST_CHUNK = 8;
#ifdef CONVOLUTION
#include "convolution/tiles.glsl"
#else
#include "matmul/tiles.glsl"
#endif

// A tile's lines lie as the operand's neighbours do in memory, and a run is eight elements of a
// line. One more in each line puts the lines into different banks.
shared uvec4 runs[SHARED_RUNS];

const uint PITCH_a = (ALONG_K_a ? STEPS : HEIGHT) / 8u + 1u;
const uint PITCH_b = (ALONG_K_b ? STEPS : WIDTH) / 8u + 1u;
const uint START_a = 0u, START_b = (ALONG_K_a ? HEIGHT : STEPS) * PITCH_a;

uint run_in_tile(uvec2 cell, bool along_k, uint pitch) {
    if (!along_k) cell = cell.yx;
    return cell.y * pitch + cell.x / 8u;
}
#define RUN_AT(name, cell) (START_##name + run_in_tile(cell, ALONG_K_##name, PITCH_##name))

#define FILL(name, side) \
    if (CHUNK_##name >= LEAST_CHUNK) { \
        [[unroll]] for (int n = 0; n < LOADS_##name; n++) { \
            if (owns_##name(n)) runs[RUN_AT(name, own_cell_##name(n))] = fetched_##name[n]; \
        } \
    } else { \
        [[dont_unroll]] for (uint n = gl_LocalInvocationID.x; n < side * STEPS / 8u; n += WORKGROUP) { \
            uvec2 cell = cell_##name(n, 8u); \
            uvec4 run = uvec4(0), chunk; \
            [[unroll]] for (int i = 0; i < 8; i++) { \
                if (i % CHUNK_##name == 0) chunk = read_checked_##name(k, cell + i * direction_##name()); \
                run[i / 2] |= extract_##name(chunk, i % CHUNK_##name) << i % 2 * 16; \
            } \
            runs[RUN_AT(name, cell)] = run; \
        } \
    }

void fill_tiles(uint k) {
    FILL(a, HEIGHT)
    FILL(b, WIDTH)
}

Sums matrices[ROWS * COLUMNS];

// The subgroup's first row and column in the block.
uvec2 own_corner() {
    return uvec2(gl_SubgroupID / ACROSS * ROWS * M, gl_SubgroupID % ACROSS * COLUMNS * N);
}

void multiply_tiles() {
    [[unroll]] for (int d = 0; d < DEPTH; d++) {
        MatrixB from_b[COLUMNS];
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            uint at = RUN_AT(b, uvec2(d * K, own_corner().y + j * N));
            if (ALONG_K_b) coopMatLoadNV(from_b[j], runs, at, PITCH_b, true);
            else coopMatLoadNV(from_b[j], runs, at, PITCH_b, false);
        }
        [[unroll]] for (int i = 0; i < ROWS; i++) {
            MatrixA from_a;
            uint at = RUN_AT(a, uvec2(d * K, own_corner().x + i * M));
            if (ALONG_K_a) coopMatLoadNV(from_a, runs, at, PITCH_a, false);
            else coopMatLoadNV(from_a, runs, at, PITCH_a, true);
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                int n = i * COLUMNS + j;
                matrices[n] = coopMatMulAddNV(from_a, from_b[j], matrices[n]);
            }
        }
    }
}

// No invocation knows which of a matrix's elements it holds, so they leave through shared memory,
// where each subgroup has a part of its own.
void store_matrix(int number, uvec2 corner) {
    const uint fours = uint(M * N / 4), in_row = uint(N / 4);
    uint start = gl_SubgroupID * fours;
    [[unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) {  // a fixed index keeps them in registers
        if (n == number) coopMatStoreNV(matrices[n], runs, start, in_row, false);
    }
    subgroupBarrier();
    [[dont_unroll]] for (uint n = gl_SubgroupInvocationID; n < fours; n += SUBGROUP) {
        vec4 four = uintBitsToFloat(runs[start + n]);
        store_four(corner.x + n / in_row, corner.y + n % in_row * 4u, float[](four.x, four.y, four.z, four.w));
    }
    subgroupBarrier();
}

void main() {
    find_block(HEIGHT, WIDTH);
    [[unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) matrices[n] = Sums(0.0);
    add_all_products();
    if (group_number() >= block_count()) return;
    [[dont_unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) {
        store_matrix(n, uvec2(top, left) + own_corner() + uvec2(n / COLUMNS * M, n % COLUMNS * N));
    }
}
