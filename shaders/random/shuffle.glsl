// A random permutation of a long range, of which each element can be found alone.
#ifndef VKT_RANDOM_SHUFFLE
#define VKT_RANDOM_SHUFFLE

#include "random/random.glsl"

// MurmurHash3's finalizer.
uint scrambled(uint x) {
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

// Where `index` goes in a permutation of 0 to `last`, for 2^12 <= last < 2^63. The range is laid
// out as a table, and a Feistel network of 12 rounds rotates its columns and its rows in turn.
// What lands past the end, in the last row, goes through again (cycle walking).
uvec2 shuffled(uvec2 index, uvec2 last, uvec4 counter, uvec2 key) {
    int width = top_bit64(last) / 2 + 1;
    uint rows = shift_right64(last, width).x + 1u, mask = ~0u >> 32 - width;
    uint row = shift_right64(index, width).x, column = index.x & mask;
    uvec4 keys[3];
    [[unroll]] for (int i = 0; i < 3; i++) keys[i] = philox(counter + uvec4(0, 0, i, 0), key);
    for (int walked = 0; walked < 64; walked++) {
        [[unroll]] for (int i = 0; i < 12; i += 2) {
            row += multiply64(uvec2(scrambled(column + keys[i / 4][i % 4]), 0), uvec2(rows, 0)).y;
            row -= mix(0u, rows, row >= rows);
            column = column + scrambled(row + keys[i / 4][i % 4 + 1]) & mask;
        }
        index = shift_left64(uvec2(row, 0), width) | uvec2(column, 0);
        if (!below64(last, index)) break;
    }
    return index;
}

#endif
