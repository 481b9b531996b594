// The loop of the kernels that multiply from tiles in shared memory, and their stores.
// The including file first defines HEIGHT and WIDTH of a block, the STEPS in a turn of the loop,
// and LEAST_CHUNK: an operand with shorter chunks is not fetched ahead, but left to `fill_tiles`.

#define T_NAME a
#define T_SIDE HEIGHT
#define T_CORNER top
#define T_COUNT row_count()
#define T_POSITION(k, row) position_in_a(row, k)
#define T_K_STRIDE k_strides().x
#include "matmul/tile.glsl"

#define T_NAME b
#define T_SIDE WIDTH
#define T_CORNER left
#define T_COUNT column_count()
#define T_POSITION position_in_b
#define T_K_STRIDE k_strides().y
#include "matmul/tile.glsl"

// Put the steps from `k` into shared memory, and add up their products.
void fill_tiles(uint k);
void multiply_tiles();

// It goes backwards, so that the tiles that need checks are loaded before the loop.
// The next tiles are on their way from memory while these are multiplied.
void add_all_products() {
    uint k = (length_of_k() - 1u) / STEPS * STEPS;
    if (CHUNK_a >= LEAST_CHUNK) fetch_last_a(k);
    if (CHUNK_b >= LEAST_CHUNK) fetch_last_b(k);
    [[dont_unroll]] for (; int(k) >= 0; k -= STEPS) {
        fill_tiles(k);
        barrier();
        if (k > 0u) {
            if (CHUNK_a >= LEAST_CHUNK) fetch_a(k - STEPS);
            if (CHUNK_b >= LEAST_CHUNK) fetch_b(k - STEPS);
        }
        multiply_tiles();
        barrier();
    }
}

// Four neighbours in a row of `out` are one aligned chunk, which crosses no edge.
CONSTANT(bool, STORES_CHUNKS) = false;

void store_four(uint row, uint column, VALUE four[4]) {
    if (!STORES_CHUNKS) {
        [[unroll]] for (int j = 0; j < 4; j++) store_sum(row, column + j, four[j]);
    } else if (row < row_count() && column < column_count()) {
        uint at = starts.x + row * row_strides().x + column;
        if (adds_to_out()) {
            uvec4 old = load_chunk_out(at, 4);
            [[unroll]] for (int j = 0; j < 4; j++) four[j] = plus(decode_out(extract_out(old, j)), four[j]);
        }
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int j = 0; j < 4; j++) insert_out(chunk, j, encode(four[j]));
        store_chunk_out(at, 4, chunk);
    }
}
