// Stands in for matmul/tiles.glsl, so that the product's kernels multiply a convolution's tiles.
//
// Finding a row, a column or a step of k takes divisions. One invocation does that for each, and
// leaves it in shared memory. An element's place is then the sum of two entries.

#define T_NAME a
#define T_SIDE HEIGHT
#include "matmul/cells.glsl"
#undef T_NAME
#undef T_SIDE

#define T_NAME b
#define T_SIDE WIDTH
#include "matmul/cells.glsl"
#undef T_NAME
#undef T_SIDE

// Elements in one load. A chunk of cooperative matrices may take several.
CONSTANT(int, LOAD_a) = 1;
CONSTANT(int, LOAD_b) = 1;

shared uint rows_of_a[HEIGHT], steps_of_a[STEPS];
shared uvec4 columns_of_b[WIDTH], steps_of_b[STEPS];

// A load past the edge repeats the last one.
uint clamped(uint index, uint count, bool in_chunks, int load) {
    return min(index, count - (in_chunks ? uint(load) : 1u));
}

void note_sides() {
    [[dont_unroll]] for (uint n = gl_LocalInvocationID.x; n < max(HEIGHT, WIDTH); n += WORKGROUP) {
        uint row = clamped(top + n, row_count(), !ALONG_K_a, LOAD_a);
        uint column = clamped(left + n, column_count(), !ALONG_K_b, LOAD_b);
        if (n < HEIGHT) rows_of_a[n] = at_row(corner, row).at[A];
        if (n < WIDTH) columns_of_b[n] = in_window(at_column(corner, column));
    }
}

void note_steps(uint k) {
    [[unroll]] for (uint first = 0u; first < STEPS; first += WORKGROUP) {
        uint n = first + gl_LocalInvocationID.x;
        if (n >= STEPS) continue;
        Place step = at_step(k + n);
        steps_of_a[n] = step.at[A];
        steps_of_b[n] = in_window(step);
    }
}

uvec4 read_cell_a(uvec2 cell, bool exists) {
    uint position = exists ? rows_of_a[cell.y] + steps_of_a[cell.x] : 0u;
    uvec4 chunk = uvec4(0);
    if (LOAD_a > 1) chunk = load_chunk_a(position, LOAD_a);
    else insert_a(chunk, 0, load_a(position));
    return mix(uvec4(0), chunk, bvec4(exists));
}

uvec4 read_cell_b(uvec2 cell, bool exists) {
    return read_window(columns_of_b[cell.y] + steps_of_b[cell.x], LOAD_b, exists);
}

// Return the chunk at a cell of the tile whose steps are noted. Only `count` of those exist.
#define READ(name) \
    uvec4 read_chunk_##name(uvec2 cell, uint count) { \
        if (LOAD_##name == CHUNK_##name) return read_cell_##name(cell, count == STEPS || cell.x < count); \
        uvec4 chunk = uvec4(0), part; \
        [[unroll]] for (int i = 0; i < CHUNK_##name; i++) { \
            uvec2 own = cell + i * direction_##name(); \
            if (i % LOAD_##name == 0) part = read_cell_##name(own, count == STEPS || own.x < count); \
            insert_##name(chunk, i, extract_##name(part, i % LOAD_##name)); \
        } \
        return chunk; \
    } \
    uvec4 read_checked_##name(uint k, uvec2 cell) { return read_chunk_##name(cell, min(end_k - k, STEPS)); }
READ(a)
READ(b)

// Put the steps from `k` into shared memory, and add up their products.
void fill_tiles(uint k);
void multiply_tiles();

// It goes backwards, so that the tiles that cross the end of k are loaded before the loop.
// The next tiles are on their way from memory while these are multiplied.
void add_all_products() {
    uint turns = (end_k - first_k + STEPS - 1u) / STEPS, k = first_k + (max(turns, 1u) - 1u) * STEPS;
    note_sides();
    note_steps(k);
    barrier();
    [[unroll]] for (int n = 0; n < LOADS_a; n++) fetched_a[n] = read_checked_a(k, own_cell_a(n));
    [[unroll]] for (int n = 0; n < LOADS_b; n++) fetched_b[n] = read_checked_b(k, own_cell_b(n));
    barrier();
    [[dont_unroll]] for (; turns > 0u; turns--, k -= STEPS) {
        fill_tiles(k);
        note_steps(k - STEPS);
        barrier();
        if (turns > 1u) {
            [[unroll]] for (int n = 0; n < LOADS_a; n++) fetched_a[n] = read_chunk_a(own_cell_a(n), STEPS);
            [[unroll]] for (int n = 0; n < LOADS_b; n++) fetched_b[n] = read_chunk_b(own_cell_b(n), STEPS);
        }
        multiply_tiles();
        barrier();
    }
}

// Four neighbours in a row of `out` are one aligned chunk, which crosses no edge.
CONSTANT(bool, STORES_CHUNKS) = false;

void store_four(uint row, uint column, VALUE four[4]) {
    if (row >= row_count() || column >= column_count()) return;
    Place line = at_row(corner, row);
    if (STORES_CHUNKS) {
        Place place = at_column(line, column);
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int j = 0; j < 4; j++) insert_out(chunk, j, finished(four[j], place));
        store_chunk_out(place.at[OUT], 4, chunk);
    } else {
        // With an epilogue a store is much code, so this loop stays rolled.
        [[dont_unroll]] for (uint j = 0u; j < min(4u, column_count() - column); j++) {
            Place place = at_column(line, column + j);
            VALUE sum = j == 0u ? four[0] : j == 1u ? four[1] : j == 2u ? four[2] : four[3];
            store_out(place.at[OUT], finished(sum, place));
        }
    }
}
