// The sweep of a GPU, COLUMNS other lines at a time. The lines and their products go through shared
// memory, where each invocation turns a stretch of one row's products into weights.
// The including file multiplies, with the functions that are declared below.

CONSTANT(uint, COLUMNS) = 4;
// A run is 16 bytes of a line. So many of each line are multiplied at a time.
CONSTANT(uint, DEPTH) = 1;
// Those are all the own lines' runs, which then stay in shared memory.
CONSTANT(bool, RESIDENT) = false;
// The multipliers are this many wide: invocations, or subgroups.
CONSTANT(uint, ACROSS) = 1;
CONSTANT(uint, SHARED_RUNS) = 1;

const uint RUN = 16u / ITEM_BYTES, SUMMED_RUNS = WIDTH / RUN;
const int STRETCH = int(ROWS * COLUMNS / WORKGROUP);
const int LOADS_IN_FLIGHT = 8;
// The peak follows the scores only in steps of more than this, so the sums are seldom rescaled.
const float SLACK = 5.0;

// Three tiles: the own lines, their products or weights, and the other or the summed lines.
// One more run in each line puts the lines into different banks.
shared uvec4 runs[SHARED_RUNS];
const uint PITCH = DEPTH + 1u, WEIGHTS_PITCH = COLUMNS / 4u + 1u, SUMMED_PITCH = SUMMED_RUNS + 1u;
const uint WEIGHTS = ROWS * PITCH;
const uint OTHERS = WEIGHTS + ROWS * COLUMNS / 4u + (ROWS > COLUMNS ? ROWS : COLUMNS);

shared float row_factors[ROWS];
#ifdef GIVES_OUTPUT
shared uint moved_in;  // the last tile, counted from 1, in which any row has moved its peak
shared int peaks[ROWS];
#elif OWNS_KEYS
shared vec4 column_statistics[COLUMNS];
#endif

void clear_products();
void add_products(uint depth);  // of the tiles of lines
void put_products();
float product_at(uint row, uint first, int j);
void put_weights(uint row, uint first, float weights[STRETCH]);
void clear_sums();
void divide_sums();  // by the rows' factors
void add_weighted_lines();
void write_sums();  // times the rows' factors

#ifdef MASK_OF_BOOLS
// A bit for each column that any row sees. Tiles take turns at three sets of them, since one is
// read while the next is marked and the third is cleared.
const uint MARK_WORDS = (COLUMNS + 31u) / 32u;
shared uint marks[3u * MARK_WORDS];

uint marks_of(uint first) { return first / COLUMNS % 3u * MARK_WORDS; }

// Return whether any row sees any column of the tile that starts at `first`.
bool mark(uint first, uint column, uint seen) {
    if (seen != 0u) atomicOr(marks[marks_of(first) + column / 32u], seen << column % 32u);
    barrier();
    uint id = gl_LocalInvocationID.x, marked = 0u;
    if (id < MARK_WORDS) marks[marks_of(first + 2u * COLUMNS) + id] = 0u;
    [[unroll]] for (uint n = 0u; n < MARK_WORDS; n++) marked |= marks[marks_of(first) + n];
    return marked != 0u;
}

bool is_seen(uint first, uint column) {
    return (marks[marks_of(first) + column % COLUMNS / 32u] >> column % 32u & 1u) != 0u;
}
#else
bool is_seen(uint first, uint column) {
    uvec2 range = range_of_block();
    return all(bvec2(range.x <= first + column, first + column < range.y));
}
#endif

// Copy some runs of each of some lines to shared memory. Past a line's end they are zeros, and with
// `only_seen` so are the lines that no row sees: a weight of 0 would not hide a NaN.
void stage(int operand, uint to, uint first_line, uint lines, uint first_feature, uint depth, bool only_seen) {
    const uint count = lines * depth, loads = (count + WORKGROUP - 1u) / WORKGROUP;
    uint load = 0u;
    [[dont_unroll]] do {
        uvec4 fetched[LOADS_IN_FLIGHT];
        [[unroll]] for (int i = 0; i < min(loads, LOADS_IN_FLIGHT); i++) {
            uint n = (load + i) * WORKGROUP + gl_LocalInvocationID.x;
            uint feature = first_feature + n % depth * RUN, last = size_of(operand) - RUN;
            uint position = position_of(operand, first_line + n / depth) + min(feature, last);
            bool is_needed = all(bvec2(feature <= last, !only_seen || is_seen(first_line, n / depth)));
            fetched[i] = read_chunk(operand, position, int(RUN)) & (is_needed ? ~0u : 0u);
        }
        [[unroll]] for (int i = 0; i < min(loads, LOADS_IN_FLIGHT); i++) {
            uint n = (load + i) * WORKGROUP + gl_LocalInvocationID.x;
            if (count >= WORKGROUP || n < count) runs[to + n / depth * (depth + 1u) + n % depth] = fetched[i];
        }
        load += LOADS_IN_FLIGHT;
    } while (loads > LOADS_IN_FLIGHT && load < loads);  // a compiler moves no load across a loop
}

void multiply(int own_operand, int operand, uint first) {
    clear_products();
    uint feature = 0u;
    [[dont_unroll]] do {
        barrier();
        if (!RESIDENT) stage(own_operand, 0u, top, ROWS, feature, DEPTH, false);
        stage(operand, OTHERS, first, COLUMNS, feature, DEPTH, false);
        barrier();
        add_products(min((size_of(operand) - feature) / RUN, DEPTH));
        feature += DEPTH * RUN;
    } while (!RESIDENT && feature < size_of(operand));
    put_products();
    barrier();
}

// Flipping a negative float's other bits orders them all as integers, and flipping again undoes it.
int ordered(int bits) { return bits ^ bits >> 31 & 0x7fffffff; }

void main() {
    find_block();
    uint row = gl_LocalInvocationID.x % ROWS, column = gl_LocalInvocationID.x / ROWS * STRETCH;
    uint own = top + row;
#ifdef MASK_OF_BOOLS
    if (gl_LocalInvocationID.x < 3u * MARK_WORDS) marks[gl_LocalInvocationID.x] = 0u;
#endif
#ifdef GIVES_OUTPUT
    if (gl_LocalInvocationID.x == 0u) moved_in = 0u;
    float peak = LOWEST, total = 0.0;
    if (column == 0u) peaks[row] = ordered(floatBitsToInt(peak));
#elif !OWNS_KEYS
    vec4 statistics = read_statistics(own);
#endif
    if (RESIDENT) stage(OWN, 0u, top, ROWS, 0u, DEPTH, false);
    clear_sums();
    barrier();

    uvec2 range = range_of_block();
    [[dont_unroll]] for (uint first = range.x & -COLUMNS; first < range.y; first += COLUMNS) {
        uint tile = first / COLUMNS + 1u, other = first + column;
        uint seen = seen_by(own, other, STRETCH);
#ifdef MASK_OF_BOOLS
        if (!mark(first, column, seen)) continue;
#endif
#if OWNS_KEYS
        [[dont_unroll]] for (uint n = gl_LocalInvocationID.x; n < COLUMNS; n += WORKGROUP) {
            column_statistics[n] = read_statistics(first + n);
        }
#endif
        multiply(OWN, OTHER, first);
#ifndef DELTA
        stage(SUMMED, OTHERS, first, COLUMNS, left, SUMMED_RUNS, true);
#endif
        float weights[STRETCH];
        [[unroll]] for (int j = 0; j < STRETCH; j++) {
            float score = score_of(product_at(row, column, j), own, other + j, j);
            weights[j] = (seen & 1u << j) != 0u ? score : MINUS_INFINITY;
        }
#ifdef DELTA
        multiply(OWN_SLOPE, OTHER_SLOPE, first);
        stage(SUMMED, OTHERS, first, COLUMNS, left, SUMMED_RUNS, true);
#endif

#ifdef GIVES_OUTPUT
        float largest = weights[0];
        [[unroll]] for (int j = 1; j < STRETCH; j++) largest = max(largest, weights[j]);
        if (largest > peak + SLACK) {
            atomicMax(peaks[row], ordered(floatBitsToInt(largest)));
            atomicMax(moved_in, tile);
        }
        barrier();
        float moved = intBitsToFloat(ordered(peaks[row]));
        float growth = exp(min(moved - peak, 87.0));  // a larger divisor is out of Vulkan's range
        if (column == 0u) row_factors[row] = growth;
        total /= growth;
        peak = moved;
        [[unroll]] for (int j = 0; j < STRETCH; j++) {
            float weight = exp(weights[j] - peak);
            total += weight;
            weights[j] = mix(0.0, weight, is_kept(own, other + j, j));
        }
#else
        [[unroll]] for (int j = 0; j < STRETCH; j++) {
#if OWNS_KEYS
            vec4 statistics = column_statistics[column + j];
#endif
            bool kept = is_kept(own, other + j, j);
            float weight = gradient_weight(weights[j], product_at(row, column, j), kept, statistics);
            weights[j] = mix(0.0, weight, (seen & 1u << j) != 0u);
        }
        barrier();
#endif
        put_weights(row, column, weights);
        barrier();
#ifdef GIVES_OUTPUT
        if (moved_in == tile) divide_sums();
#endif
        add_weighted_lines();
    }

    float factor = common_factor();
#ifdef GIVES_OUTPUT
    barrier();
    runs[WEIGHTS + gl_LocalInvocationID.x] = uvec4(floatBitsToUint(total));
    barrier();
    if (column == 0u) {
        [[dont_unroll]] for (uint n = row + ROWS; n < WORKGROUP; n += ROWS) {
            total += uintBitsToFloat(runs[WEIGHTS + n].x);
        }
        factor *= inverse_of(total);
        if (left == 0u && row < row_count) write_statistics(position_of(STATISTICS, own), peak, total);
    }
#endif
    if (column == 0u) row_factors[row] = factor;
    barrier();
    write_sums();
}
