// One pass over the segments of a scan's rows. One invocation or a whole workgroup takes a segment.
// `sums` has a state for each segment: first its total, and later that of all before it.
//
// With OF_STATES, `source` and `out` are the sums of the level below, and the scan is exclusive.

#include "scan/scan_state.glsl"

CONSTANT(uint, THREADS) = 1;  // for each segment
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

shared State partial[THREADS];

// Return what the threads before this one hold together, and in `total` what all of them do.
State scan_workgroup(uint thread_id, State own, out State total) {
    partial[thread_id] = own;
    barrier();
    for (uint reach = 1u; reach < THREADS; reach *= 2u) {
        if (thread_id >= reach) own = combine(partial[thread_id - reach], own);
        barrier();
        partial[thread_id] = own;
        barrier();
    }
    total = partial[THREADS - 1u];
    State before = thread_id == 0u ? nothing() : partial[max(thread_id, 1u) - 1u];
    barrier();
    return before;
}

void main() {
    uint number = THREADS > 1u ? group_number() : invocation_number();
    uint thread_id = THREADS > 1u ? gl_LocalInvocationID.x : 0u;
    if (number >= segment_count()) return;
    uint starts[OPERANDS];
    find_positions(min(number, segment_count() - 1u), starts);
    State running = nothing();
    if (PASS == AFTER_TOTALS) running = LOAD_STATE(load_sums, starts[SUMS]);
    for (uint done = 0u; done < segment_length(); done += THREADS * GROUP) {
        uint first = done + thread_id * GROUP;
        State group[GROUP];
        load_group(starts[SOURCE], first, group);
        if (THREADS > 1u) {
            State total, before = scan_workgroup(thread_id, total_of(nothing(), group), total);
            if (PASS != TOTALS) store_group(starts[OUT], first, combine(running, before), group);
            running = combine(running, total);
        } else if (PASS == TOTALS) {
            running = total_of(running, group);
        } else {
            running = store_group(starts[OUT], first, running, group);
        }
    }
    if (PASS == TOTALS && thread_id == 0u) STORE_STATE(store_sums, starts[SUMS], running)
}
