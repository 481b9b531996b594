// Attention and each of its gradients are one sweep. A workgroup owns ROWS lines, of queries or of
// keys, and goes through the other side's. It weighs each pair, and sums a line of a third operand.
//
//   GIVES_           owns      weight                                   sums
//   OUTPUT           queries   p = exp(score - peak) / total            value
//   VALUE_GRADIENT   keys      p                                        cotangent
//   QUERY_GRADIENT   queries   p * (dot(cotangent, value) - delta)      key
//   KEY_GRADIENT     keys      the same                                 query
//
// Query heads that share their keys are interleaved into one run of lines, so that they also share
// the loads. Lines are dense, and start and end at a multiple of 16 bytes.
//
// The source numbers the operands that there are, such as QUERY and MASK, and gives each a DECODE_
// or ENCODE_ macro. It ends with registers.glsl, or with shared.glsl or cooperative.glsl.

#include "attention/real.glsl"

#if defined(GIVES_KEY_GRADIENT) || defined(GIVES_VALUE_GRADIENT)
#define OWNS_KEYS 1
#define OWN KEY
#define OTHER QUERY
#define OWN_SLOPE VALUE
#define OTHER_SLOPE COTANGENT
#else
#define OWNS_KEYS 0
#define OWN QUERY
#define OTHER KEY
#define OWN_SLOPE COTANGENT
#define OTHER_SLOPE VALUE
#endif

// The weight has a second product, its slope, wherever it has a delta.
#ifdef DELTA
#define SUMMED OTHER
#else
#define SUMMED OTHER_SLOPE
#endif

CONSTANT(uint, ROWS) = 1;
// The features that a workgroup sums. For a wider result, several work out the same weights.
CONSTANT(uint, WIDTH) = 4;
CONSTANT(bool, GROUPED) = false;
CONSTANT(bool, CAUSAL) = false;

// Beside the operands' positions, the loop counts where a step's queries, keys and heads begin.
#include "loop.glsl"
const int FIRST_QUERY = OPERANDS - 3, FIRST_KEY = OPERANDS - 2, FIRST_HEAD = OPERANDS - 1;

PARAMETER(uint, workgroup_count);
PARAMETER(Divisor, slice_count);
PARAMETER(Divisor, block_count);  // of ROWS lines, in a step of the loop
PARAMETER(Divisor, heads_in_group);
PARAMETER(uvec2, lengths);  // of the queries and of the keys
PARAMETER(uvec2, step_lengths);
PARAMETER(uint, key_size);
PARAMETER(uint, value_size);
PARAMETER(uvec2, scale_bits);
PARAMETER_ARRAY(uvec2, line_strides, OPERANDS - 3);  // to the next query or key, and to the next head

uint starts[OPERANDS];
uint query_lines, key_lines;
uint top, left;  // the workgroup's first line and feature
uint row_count;  // 0 if it has no work

#if OWNS_KEYS
#define own_lines key_lines
#define other_lines query_lines
#define QUERY_AND_KEY(own, other) other, own
#else
#define own_lines query_lines
#define other_lines key_lines
#define QUERY_AND_KEY(own, other) own, other
#endif

uint size_of(int operand) { return operand == QUERY || operand == KEY ? key_size() : value_size(); }

void find_block() {
    uint number = min(group_number(), workgroup_count() - 1u), slice, block;
    // The last queries see the most keys, so they should not be the last to start.
    if (OWNS_KEYS == 0) number = workgroup_count() - 1u - number;
    find_positions(divide(divide(number, slice_count(), slice), block_count(), block), starts);
    uvec2 counts = min(lengths() - uvec2(starts[FIRST_QUERY], starts[FIRST_KEY]), step_lengths());
    query_lines = counts.x * heads_in_group().value;
    key_lines = counts.y;
    top = block * ROWS;
    left = slice * WIDTH;
    row_count = group_number() < workgroup_count() ? min(own_lines - min(top, own_lines), ROWS) : 0u;
}

// A line past the end repeats the last one, so that no load needs a branch.
uvec2 query_and_head(uint line) {
    uvec2 place = uvec2(min(line, query_lines - 1u), 0);
    if (GROUPED) place.x = divide(place.x, heads_in_group(), place.y);
    return place;
}

uint position_of(int operand, uint line) {
    bool of_keys = operand == KEY || operand == VALUE || (operand == RESULT && OWNS_KEYS == 1);
    uvec2 place = of_keys ? uvec2(min(line, key_lines - 1u), 0) : query_and_head(line);
    return starts[operand] + place.x * line_strides(operand).x + place.y * line_strides(operand).y;
}

uvec4 read_chunk(int operand, uint position, int count) {
#ifdef COTANGENT
    if (operand == COTANGENT) return load_chunk_cotangent(position, count);
#endif
    if (operand == QUERY) return load_chunk_query(position, count);
    if (operand == KEY) return load_chunk_key(position, count);
    return load_chunk_value(position, count);
}

REAL element_of(uvec4 chunk, int k) { return DECODE_query(extract_query(chunk, k)); }

// The other lines that an own line sees, as a first one and an end.
uvec2 range_of(uint own) {
    if (!CAUSAL) return uvec2(0, other_lines);
    int lead = int(starts[FIRST_QUERY] - starts[FIRST_KEY]);
#if OWNS_KEYS
    uint first = uint(clamp(int(own) - lead, 0, int(step_lengths().x))) * heads_in_group().value;
    return uvec2(first, query_lines);
#else
    return uvec2(0, clamp(int(query_and_head(own).x) + lead + 1, 0, int(key_lines)));
#endif
}

// The same for the whole workgroup.
uvec2 range_of_block() {
    return uvec2(range_of(top).x, row_count > 0u ? range_of(top + ROWS - 1u).y : 0u);
}

#ifdef MASK
// So many neighbours along the other side are one aligned load, which crosses no edge.
CONSTANT(int, MASK_CHUNK) = 1;
PARAMETER(uint, mask_key_stride);

uvec4 read_mask(uint query, uint key, int count) {
    uint position = position_of(MASK, query) + min(key, key_lines - count) * mask_key_stride();
    if (count > 1) return load_chunk_mask(position, count);
    uvec4 chunk = uvec4(0);
    insert_mask(chunk, 0, load_mask(position));
    return chunk;
}
#endif

// A bit for each of the `count` other lines from `first`, which is set if `own` sees it.
uint seen_by(uint own, uint first, int count) {
    uvec2 range = clamp(range_of(own), first, first + count) - first;
    uint seen = mix(0u, ~0u >> 32u - (range.y - range.x) << range.x, range.x < range.y);
#ifdef MASK_OF_BOOLS
    uint allowed = 0u;
    if (MASK_CHUNK == 1) {
        [[dont_unroll]] for (int j = 0; j < count; j += 4) {
            [[unroll]] for (int i = 0; i < 4; i++) {
                allowed |= uint(read_mask(QUERY_AND_KEY(own, first + j + i), 1).x != 0u) << j + i;
            }
        }
    } else {
        uvec4 chunk;
        [[unroll]] for (int j = 0; j < count; j += 4) {
            if (j % MASK_CHUNK == 0) chunk = read_mask(own, first + j, MASK_CHUNK);
            // Any byte but 0 is true. The product gathers a bit from each of the four.
            uint word = chunk[j % MASK_CHUNK / 4];
            word = ((word & 0x7f7f7f7fu) + 0x7f7f7f7fu | word) >> 7 & 0x01010101u;
            allowed |= word * 0x10204080u >> 28 << j;
        }
    }
    seen &= allowed;
#endif
    return seen;
}

// What `score_of` and `is_kept` have loaded or drawn for the neighbours of a pair.
uvec4 biases, drawn;

// A pair is the `j`-th of a run that starts at a multiple of 4, and runs are taken in order.
REAL score_of(REAL product, uint own, uint other, int j) {
    precise REAL score = product * real_of(scale_bits());  // every pass must round it alike
#if defined(MASK) && !defined(MASK_OF_BOOLS)
    if (j % MASK_CHUNK == 0) biases = read_mask(QUERY_AND_KEY(own, other), MASK_CHUNK);
    score += DECODE_mask(extract_mask(biases, j % MASK_CHUNK));
#endif
    return score;
}

#ifdef SEED
#include "attention/dropout.glsl"
PARAMETER(uint, dropped_below);
PARAMETER(uvec2, gain_bits);

REAL gain() { return real_of(gain_bits()); }

bool is_kept(uint own, uint other, int j) {
    uvec2 lines = uvec2(QUERY_AND_KEY(own, other)), place = query_and_head(lines.x);
    uint key = starts[FIRST_KEY] + lines.y;
    if (OWNS_KEYS == 1 || j % 4 == 0) {
        uint head = starts[FIRST_HEAD] + place.y;
        drawn = dropout_block(load_seed(starts[SEED]), head, starts[FIRST_QUERY] + place.x, key);
    }
    return dropout_word(drawn, key) >= dropped_below();
}
#else
#define gain() REAL(1)
#define is_kept(own, other, j) true
#endif

#ifndef GIVES_OUTPUT
// A query's peak, the inverse of its total, and its delta.
REAL4 read_statistics(uint line) {
    uint position = position_of(STATISTICS, line);
    REAL4 found = REAL4(DECODE_statistics(load_statistics(position)));
    found.y = inverse_of(DECODE_statistics(load_statistics(position + 1u)));
#ifdef DELTA
    found.z = DECODE_delta(load_delta(position_of(DELTA, line)));
#endif
    return found;
}

REAL gradient_weight(REAL score, REAL slope, bool kept, REAL4 statistics) {
    REAL p = EXP(score - statistics.x) * statistics.y;
#ifdef DELTA
    return p * (mix(REAL(0), slope * gain(), kept) - statistics.z);
#else
    return kept ? p : REAL(0);
#endif
}
#endif

// The factor that the weights have left out, apart from the output's total.
#ifdef DELTA
REAL common_factor() { return real_of(scale_bits()); }
#else
REAL common_factor() { return gain(); }
#endif

void write_result(uint row, uint feature, REAL4 four) {
    if (all(bvec2(row < row_count, left + feature < size_of(SUMMED)))) {
        write_four(position_of(RESULT, top + row) + left + feature, four);
    }
}
