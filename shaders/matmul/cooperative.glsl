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

// A tile's lines lie along k, as the operand's neighbours in memory do; else across it.
CONSTANT(bool, A_ALONG_K) = false;
CONSTANT(bool, B_ALONG_K) = false;
// The operand is a buffer whose lines have stride 1.
CONSTANT(bool, A_DENSE) = false;
CONSTANT(bool, B_DENSE) = false;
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

// A run is eight elements of a line. One more in each line puts the lines into different banks.
shared uvec4 runs[SHARED_RUNS];

struct Tile {
    uint start, side;
    bool along_k;
};

uint runs_in_line(Tile tile) { return (tile.along_k ? STEPS : tile.side) / 8u; }
uint pitch(Tile tile) { return runs_in_line(tile) + 1u; }
uint end_of(Tile tile) { return tile.start + (tile.along_k ? tile.side : STEPS) * pitch(tile); }

// A cell is a step, and a row of `a` or a column of `b`.
uint run_at(Tile tile, uvec2 cell) {
    if (!tile.along_k) cell = cell.yx;
    return tile.start + cell.y * pitch(tile) + cell.x / 8u;
}

uint position_of(bool in_a, uvec2 cell) {
    uint k = min(cell.x, length_of_k() - 1u);
    return in_a ? position_in_a(cell.y, k) : position_in_b(k, cell.y);
}

// Past the end of k both tiles hold zeros.
uvec4 load_run(bool in_a, uvec2 first, uvec2 step) {
    uint position = position_of(in_a, first);
    uvec2 ends = uvec2(length_of_k(), in_a ? row_count() : column_count());
    bool whole = all(lessThan(first + 7u * step, ends)) && position % 8u == 0u;
    if ((in_a ? A_DENSE : B_DENSE) && whole) {
        return in_a ? load_chunk_a(position, 8) : load_chunk_b(position, 8);
    }
    uvec4 run = uvec4(0);
    [[dont_unroll]] for (uint i = 0u; i < 8u; i++) {
        uvec2 cell = first + i * step;
        position = position_of(in_a, cell);
        uint bits = in_a ? load_a(position) : load_b(position);
        run = run >> 16 | uvec4(run.yzw, cell.x < ends.x ? bits : 0u) << 16;  // shift it in
    }
    return run;
}

void load_tile(Tile tile, bool in_a, uvec2 corner) {
    for (uint n = gl_LocalInvocationID.x; n < tile.side * STEPS / 8u; n += gl_WorkGroupSize.x) {
        uvec2 cell = uvec2(n % runs_in_line(tile) * 8u, n / runs_in_line(tile)), step = uvec2(1, 0);
        if (!tile.along_k) cell = cell.yx, step = step.yx;
        runs[run_at(tile, cell)] = load_run(in_a, corner + cell, step);
    }
}

Sums matrices[ROWS * COLUMNS];

// `first` is the subgroup's row and column in the block.
void add_products(Tile tile_a, Tile tile_b, uvec2 first, uint step) {
    MatrixB from_b[COLUMNS];
    [[unroll]] for (int j = 0; j < COLUMNS; j++) {
        uint at = run_at(tile_b, uvec2(step, first.y + j * N));
        if (B_ALONG_K) coopMatLoadNV(from_b[j], runs, at, pitch(tile_b), true);
        else coopMatLoadNV(from_b[j], runs, at, pitch(tile_b), false);
    }
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        MatrixA from_a;
        uint at = run_at(tile_a, uvec2(step, first.x + i * M));
        if (A_ALONG_K) coopMatLoadNV(from_a, runs, at, pitch(tile_a), false);
        else coopMatLoadNV(from_a, runs, at, pitch(tile_a), true);
        [[unroll]] for (int j = 0; j < COLUMNS; j++) {
            int n = i * COLUMNS + j;
            matrices[n] = coopMatMulAddNV(from_a, from_b[j], matrices[n]);
        }
    }
}

// No invocation knows which of a matrix's elements it holds, so they leave through shared memory.
void store_matrix(int number, uvec2 corner) {
    uint start = gl_SubgroupID * uint(M * N / 4);
    [[unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) {  // a fixed index keeps them in registers
        if (n == number) coopMatStoreNV(matrices[n], runs, start, uint(N / 4), false);
    }
    barrier();
    if (group_number() < block_count()) {
        [[dont_unroll]] for (uint n = gl_SubgroupInvocationID; n < M * N; n += SUBGROUP) {
            float sum = uintBitsToFloat(runs[start + n / 4u][n % 4u]);
            store_sum(corner.x + n / N, corner.y + n % N, sum);
        }
    }
    barrier();
}

void main() {
    find_block(HEIGHT, WIDTH);
    Tile tile_a = Tile(0u, HEIGHT, A_ALONG_K), tile_b = Tile(end_of(tile_a), WIDTH, B_ALONG_K);
    uvec2 first = uvec2(gl_SubgroupID / ACROSS * ROWS * M, gl_SubgroupID % ACROSS * COLUMNS * N);
    [[unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) matrices[n] = Sums(0.0);
    for (uint k = 0u; k < length_of_k(); k += STEPS) {
        load_tile(tile_a, true, uvec2(k, top));
        load_tile(tile_b, false, uvec2(k, left));
        barrier();
        [[dont_unroll]] for (uint d = 0u; d < STEPS; d += K) add_products(tile_a, tile_b, first, d);
        barrier();
    }
    [[dont_unroll]] for (int n = 0; n < ROWS * COLUMNS; n++) {
        store_matrix(n, uvec2(top, left) + first + uvec2(n / COLUMNS * M, n % COLUMNS * N));
    }
}
