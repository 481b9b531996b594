// A stable sort of a tile of tags in shared memory, by their digits. A tag is a key's digit, above
// its place in the tile. Each thread counts in its own registers, so there are no atomics, and equal
// keys cost no more than others.

const uint THREADS = WORKGROUP;
// A thread's tags. Four bits can count them, and an odd stride reaches every bank.
const int HELD = 15;
const uint TILE = THREADS * HELD;
shared uint tile[TILE];

// A tile has fewer than 2^12 places. To save registers, a tag's top bits gather its next one.
const int DIGIT_AT = 12, RANK_AT = 20;
uint tag_of(uint digit, uint place) { return digit << DIGIT_AT | place; }
uint tag_digit(uint tag) { return tag >> DIGIT_AT; }
uint tag_place(uint tag) { return bitfieldExtract(tag, 0, DIGIT_AT); }

#define State uint
const int STRIPS = 1;
uint nothing() { return 0u; }
uint combine(uint a, uint b) { return a + b; }
#ifdef HAS_SHUFFLE
uint shuffled(uint a, uint apart) { return subgroupShuffleXor(a, apart); }
#endif
#include "scan/workgroup_scan.glsl"

// While the tags are in registers, the tile holds a counter for each nibble, and within that for
// each thread. The nibbles n and n + 8 share a word. The padding spreads a scan over the banks.
const int PAIRS = 8;
uint padded(uint word) { return word + word / 32u; }
uint counter_of(uint me, uint pair) { return pair * padded(THREADS) + padded(me); }

// Replace each counter by the sum of all before it.
void scan_counters(uint me) {
    uint first = padded(me * PAIRS), sums[PAIRS], total = 0u;
    [[unroll]] for (int k = 0; k < PAIRS; k++) {
        sums[k] = total;
        total += tile[first + k];
    }
    uint totals[STRIPS] = {total}, lanes[STRIPS];
    scan_lanes(me, totals, lanes);
    uint before = lanes[0] + scan_subgroups(me, totals[0]);
    before += totals[0] << 16;  // the upper halves follow all the lower ones
    [[unroll]] for (int k = 0; k < PAIRS; k++) tile[first + k] = before + sums[k];
}

void sort_by_nibble(uint me, int lowest) {
    uint tags[HELD];
    uvec2 counts = uvec2(0);  // of the 16 nibbles, in four bits each
    [[unroll]] for (int k = 0; k < HELD; k++) {
        uint tag = tile[me * HELD + k], upper = bitfieldExtract(tag, lowest + 3, 1);
        int at = 4 * int(bitfieldExtract(tag, lowest, 3));
        tags[k] = tag | bitfieldExtract(mix(counts.x, counts.y, upper != 0u), at, 4) << RANK_AT;
        counts += uvec2(upper ^ 1u, upper) << at;
    }
    barrier();
    [[unroll]] for (int pair = 0; pair < PAIRS; pair++) {
        uvec2 both = bitfieldExtract(counts, 4 * pair, 4);
        tile[counter_of(me, pair)] = both.x | both.y << 16;
    }
    barrier();
    scan_counters(me);
    barrier();
    [[unroll]] for (int k = 0; k < HELD; k++) {
        uint both = tile[counter_of(me, bitfieldExtract(tags[k], lowest, 3))];
        tags[k] += both >> 16u * bitfieldExtract(tags[k], lowest + 3, 1) << RANK_AT;
    }
    barrier();
    [[unroll]] for (int k = 0; k < HELD; k++) {
        tile[tags[k] >> RANK_AT] = bitfieldExtract(tags[k], 0, RANK_AT);
    }
    barrier();
}

void sort_tags(uint me) {
    barrier();
    [[dont_unroll]] for (int lowest = DIGIT_AT; lowest < RANK_AT; lowest += 4) {
        sort_by_nibble(me, lowest);
    }
}

// Return where a digit starts and ends among the sorted tags, by two binary searches.
uvec2 range_of(uint digit) {
    uvec2 bounds = uvec2(tag_of(digit, 0u), tag_of(digit + 1u, 0u)), below = uvec2(0);
    for (uint reach = THREADS * 8u; reach > 0u; reach /= 2u) {
        uvec2 tried = min(below + reach, TILE);
        below = mix(below, tried, lessThan(uvec2(tile[tried.x - 1u], tile[tried.y - 1u]), bounds));
    }
    return below;
}
