// The workgroup copies DEPTH steps of both operands into shared memory, and multiplies from there.
// ROWS is a power of two, and COLUMNS a multiple of 4.

const uint HEIGHT = BLOCK_ROWS, WIDTH = BLOCK_COLUMNS, STEPS = uint(DEPTH);
const int LEAST_CHUNK = 1;
#ifdef CONVOLUTION
#include "convolution/tiles.glsl"
#else
#include "matmul/tiles.glsl"
#endif

// A line for each step. The padding puts the lines into different banks, and keeps them aligned.
const uint PITCH_a = HEIGHT + 4u, PITCH_b = WIDTH + 4u;
shared VALUE tile_a[STEPS * PITCH_a];
shared VALUE tile_b[STEPS * PITCH_b];

#define FILL(name) \
    [[unroll]] for (int n = 0; n < LOADS_##name; n++) { \
        if (!owns_##name(n)) continue; \
        uvec2 cell = own_cell_##name(n); \
        uint first = cell.x * PITCH_##name + cell.y, apart = ALONG_K_##name ? PITCH_##name : 1u; \
        [[unroll]] for (int i = 0; i < CHUNK_##name; i++) { \
            tile_##name[first + i * apart] = decode_##name(extract_##name(fetched_##name[n], i)); \
        } \
    }

void fill_tiles(uint k) {
    FILL(a)
    FILL(b)
}

// An invocation's rows and columns come in bands of four, each of which is one read of shared
// memory. The invocations' bands are interleaved, so that neighbours touch neighbours.
const int BAND = ROWS < 4 ? ROWS : 4;
uint own_row(int i) { return (i / BAND * DOWN + gl_LocalInvocationID.x / ACROSS) * BAND + i % BAND; }
uint own_column(int j) { return (j / 4 * ACROSS + gl_LocalInvocationID.x % ACROSS) * 4 + j % 4; }

void multiply_tiles() {
    [[unroll]] for (int d = 0; d < DEPTH; d++) {
        VALUE from_a[ROWS], from_b[COLUMNS];
        [[unroll]] for (int i = 0; i < ROWS; i++) from_a[i] = tile_a[d * PITCH_a + own_row(i)];
        [[unroll]] for (int j = 0; j < COLUMNS; j++) from_b[j] = tile_b[d * PITCH_b + own_column(j)];
        [[unroll]] for (int i = 0; i < ROWS; i++) {
            [[unroll]] for (int j = 0; j < COLUMNS; j++) {
                sums[i][j] = multiply_add(from_a[i], from_b[j], sums[i][j]);
            }
        }
    }
}

void main() {
    find_block(HEIGHT, WIDTH);
    add_all_products();
    if (group_number() >= block_count()) return;
    // Stores are much code, so this loop stays rolled. An index would put `sums` in memory.
    [[dont_unroll]] for (uint row = 0u; row < BAND; row++) {
        [[unroll]] for (int i = 0; i < ROWS; i += BAND) {
            [[unroll]] for (int j = 0; j < COLUMNS; j += 4) {
                VALUE four[4];
                [[unroll]] for (int n = 0; n < 4 * BAND; n++) {
                    VALUE sum = sums[i + n / 4][j + n % 4];
                    four[n % 4] = n < 4 || row == n / 4 ? sum : four[n % 4];
                }
                store_four(top + own_row(i) + row, left + own_column(j), four);
            }
        }
    }
}
