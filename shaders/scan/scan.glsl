// One pass over the segments of a scan's rows. One invocation or a whole workgroup takes a segment.
// `sums` has a state for each segment: first its total, and later that of all before it.
//
// With OF_STATES, `source` and `out` are the sums of the level below, and the scan is exclusive.

#include "scan/scan_state.glsl"

CONSTANT(uint, THREADS) = 1;  // for each segment
CONSTANT(int, STRIPS) = 1;    // groups that each of several threads loads at a time
CONSTANT(int, PASS) = 0;
// Segments are whole, aligned groups of neighbours in both `source` and `out`.
CONSTANT(bool, DENSE) = false;

const int TOTALS = 0, WHOLE_ROWS = 1, AFTER_TOTALS = 2;
const int GROUP = 4;  // the elements that an invocation takes at a time
const int OUT = 0, SUMS = 1, SOURCE = 2;

#define OPERANDS 3
PARAMETER(uint, segment_count);
PARAMETER(uint, segment_length);
PARAMETER_ARRAY(uint, step_of, OPERANDS);  // along a segment
// The loop is over the segments' starts.
#include "loop.glsl"

#define LOAD_STATE(load, at) \
    State(from_sum(load(at)), STATE_PARTS == 2 ? from_sum(load(at + 1u)) : VALUE(0))
#define STORE_STATE(store, at, state) \
    { store(at, to_sum(state.value)); if (STATE_PARTS == 2) store(at + 1u, to_sum(state.extra)); }

// Reads past the segment's end are clamped into it, and give nothing.
void load_group(uint start, uint first, out State group[GROUP]) {
    const int CHUNK = min(GROUP, 16 / SOURCE_BYTES);
    uvec4 chunk;
    [[unroll]] for (int k = 0; k < GROUP; k++) {
        uint at = start + min(first + k, segment_length() - 1u) * step_of(SOURCE);
#ifdef OF_STATES
        group[k] = LOAD_STATE(load_source, at);
#else
        if (DENSE && k % CHUNK == 0) {
            chunk = load_chunk_source(start + min(first, segment_length() - GROUP) + k, CHUNK);
        }
        group[k] = state_of(from_source(DENSE ? extract_source(chunk, k % CHUNK) : load_source(at)));
#endif
        if (first + k >= segment_length()) group[k] = nothing();
    }
}

State store_group(uint start, uint first, State before, State group[GROUP]) {
    const int CHUNK = min(GROUP, 16 / OUT_BYTES);
    uvec4 chunk;
    [[unroll]] for (int k = 0; k < GROUP; k++) {
        State after = combine(before, group[k]);
        uint at = start + (first + k) * step_of(OUT);
        bool inside = first + k < segment_length();
#ifdef OF_STATES
        if (inside) STORE_STATE(store_out, at, before)
#else
        if (DENSE) {
            if (k % CHUNK == 0) chunk = uvec4(0);
            insert_out(chunk, k % CHUNK, to_out(value_of(after)));
            if (inside && (k + 1) % CHUNK == 0) store_chunk_out(at + 1u - CHUNK, CHUNK, chunk);
        } else if (inside) {
            store_out(at, to_out(value_of(after)));
        }
#endif
        before = after;
    }
    return before;
}

State total_of(State state, State group[GROUP]) {
    [[unroll]] for (int k = 0; k < GROUP; k++) state = combine(state, group[k]);
    return state;
}

#ifdef HAS_SHUFFLE
// As bits, since shuffling doubles is one more feature.
VALUE shuffled(VALUE value, uint apart) { return from_sum(subgroupShuffleXor(to_sum(value), apart)); }
State shuffled(State state, uint apart) {
    VALUE extra = STATE_PARTS == 2 ? shuffled(state.extra, apart) : VALUE(0);
    return State(shuffled(state.value, apart), extra);
}
#endif
#include "scan/workgroup_scan.glsl"

// A subgroup takes STRIPS strips in a row, each with a group for each lane. So neighbouring lanes
// touch neighbouring memory, and a whole tile needs only one exchange between subgroups.
State scan_tile(uint starts[OPERANDS], uint me, uint done, State running) {
    uint lane = me & lane_count() - 1u, strip = lane_count() * GROUP;
    uint first = done + ((me - lane) * STRIPS + lane) * GROUP;
    State groups[STRIPS][GROUP], totals[STRIPS], before[STRIPS];
    [[unroll]] for (int k = 0; k < STRIPS; k++) {
        load_group(starts[SOURCE], first + k * strip, groups[k]);
    }
    [[unroll]] for (int k = 0; k < STRIPS; k++) {
        totals[k] = groups[k][0];
        [[unroll]] for (int i = 1; i < GROUP; i++) totals[k] = combine(totals[k], groups[k][i]);
    }
    scan_lanes(me, totals, before);
    State total = totals[0];
    [[unroll]] for (int k = 1; k < STRIPS; k++) {
        before[k] = combine(total, before[k]);
        total = combine(total, totals[k]);
    }
    State earlier = combine(running, scan_subgroups(me, total));
    [[unroll]] for (int k = 0; k < STRIPS; k++) {
        State state = combine(earlier, before[k]);
        if (PASS != TOTALS) store_group(starts[OUT], first + k * strip, state, groups[k]);
    }
    return combine(running, total);
}

void main() {
    uint number = THREADS > 1u ? group_number() : invocation_number();
    uint me = THREADS > 1u ? local_number(true) : 0u;
    if (number >= segment_count()) return;
    uint starts[OPERANDS];
    find_positions(min(number, segment_count() - 1u), starts);
    State running = nothing();
    if (PASS == AFTER_TOTALS) running = LOAD_STATE(load_sums, starts[SUMS]);
    for (uint done = 0u; done < segment_length(); done += THREADS * STRIPS * GROUP) {
        if (THREADS > 1u) {
            running = scan_tile(starts, me, done, running);
        } else {
            State group[GROUP];
            load_group(starts[SOURCE], done, group);
            if (PASS == TOTALS) running = total_of(running, group);
            else running = store_group(starts[OUT], done, running, group);
        }
    }
    if (PASS == TOTALS && me == 0u) STORE_STATE(store_sums, starts[SUMS], running)
}
