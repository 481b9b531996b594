// Each invocation owns a line, and all read the same other line. A CPU driver makes those loads once
// for all its SIMD lanes, and there is no barrier. A GPU takes this only for float64.

// The fours of an own line that stay in registers, for the score and for the slope.
// With 0, each product loads them again.
CONSTANT(int, HELD) = 0;
CONSTANT(int, HELD_SLOPE) = 0;

const int STRETCH = 16;  // other lines that are skipped together
const int FOURS = int(WIDTH) / 4;

REAL4 held[HELD + HELD_SLOPE + 1];
REAL4 sums[FOURS];

REAL4 read_four(int operand, uint position) {
    const int count = 4 / REAL_WORDS;
    REAL4 four;
    uvec4 chunk;
    [[unroll]] for (int j = 0; j < 4; j++) {
        if (j % count == 0) chunk = read_chunk(operand, position + j, count);
        four[j] = element_of(chunk, j % count);
    }
    return four;
}

void hold(int operand, uint own, int first, int count) {
    uint position = position_of(operand, own);
    [[unroll]] for (int n = 0; n < count; n++) held[first + n] = read_four(operand, position + 4 * n);
}

REAL product_of(int own_operand, uint own, int operand, uint other, int first, int count) {
    uint position = position_of(operand, other);
    REAL4 sum = REAL4(0);
    [[unroll]] for (int n = 0; n < count; n++) {
        sum = fma(held[first + n], read_four(operand, position + 4 * n), sum);
    }
    if (count == 0) {
        uint own_position = position_of(own_operand, own);
        [[dont_unroll]] for (uint n = 0u; n < size_of(operand); n += 4u) {
            uint feature = min(n, size_of(operand) - 4u);
            sum = fma(read_four(own_operand, own_position + feature), read_four(operand, position + feature), sum);
        }
    }
    precise REAL product = (sum.x + sum.y) + (sum.z + sum.w);
    return product;
}

// The last slice of a wide result overlaps the one before it, and `skipped` features are not its own.
uint skipped() { return left - min(left, size_of(SUMMED) - WIDTH); }

void add_line(uint other, REAL weight, REAL shrink) {
    uint position = position_of(SUMMED, other) + left - skipped();
    [[unroll]] for (int n = 0; n < FOURS; n++) {
        sums[n] = fma(REAL4(weight), read_four(SUMMED, position + 4 * n), sums[n] * shrink);
    }
}

void main() {
    find_block();
    uint own = top + local_id();
    hold(OWN, own, 0, HELD);
#ifdef DELTA
    hold(OWN_SLOPE, own, HELD, HELD_SLOPE);
#endif
    [[unroll]] for (int n = 0; n < FOURS; n++) sums[n] = REAL4(0);
#ifdef GIVES_OUTPUT
    REAL peak = LOWEST, total = 0;
#elif !OWNS_KEYS
    REAL4 statistics = read_statistics(own);
#endif

    uvec2 range = range_of_block();
    [[dont_unroll]] for (uint first = range.x & -STRETCH; first < range.y; first += STRETCH) {
        uint seen = seen_by(own, first, STRETCH), count = min(range.y - first, STRETCH);
        if (seen == 0u) continue;
        [[dont_unroll]] for (uint j = 0u; j < count; j++) {
            if ((seen >> j & 1u) == 0u) continue;  // a weight of 0 would not hide a NaN
            uint other = first + j;
            REAL score = score_of(product_of(OWN, own, OTHER, other, 0, HELD), own, other, 0);
            bool kept = is_kept(own, other, 0);
#ifdef GIVES_OUTPUT
            REAL grown = score > peak ? score : peak;
            REAL weight = EXP(score - grown), shrink = EXP(peak - grown);
            peak = grown;
            total = fma(total, shrink, weight);
            add_line(other, kept ? weight : REAL(0), shrink);
#else
            REAL slope = 0;
#ifdef DELTA
            slope = product_of(OWN_SLOPE, own, OTHER_SLOPE, other, HELD, HELD_SLOPE);
#endif
#if OWNS_KEYS
            REAL4 statistics = read_statistics(other);
#endif
            add_line(other, gradient_weight(score, slope, kept, statistics), REAL(1));
#endif
        }
    }

    REAL factor = common_factor();
#ifdef GIVES_OUTPUT
    factor *= inverse_of(total);
    if (left == 0u && local_id() < row_count) write_statistics(position_of(STATISTICS, own), peak, total);
#endif
    // A store is much code on a CPU, so this loop stays rolled. An index would put `sums` in memory.
    [[dont_unroll]] for (uint n = skipped() / 4u; n < FOURS; n++) {
        REAL4 sum = sums[0];
        [[unroll]] for (int i = 1; i < FOURS; i++) sum = mix(sum, sums[i], bvec4(n == i));
        write_result(local_id(), 4u * n - skipped(), sum * factor);
    }
}
