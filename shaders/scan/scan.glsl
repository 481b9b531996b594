// One pass over the segments of a scan's rows. A team, which is one invocation or a whole workgroup,
// takes a segment. `sums` has a state for each segment: first its total, and later all before it.
//
// With OF_STATES, `source` and `out` are the sums of the level below, and the scan is exclusive.

#include "scan/scan_state.glsl"

layout(constant_id = 2) const int RANK = 1;
layout(constant_id = 3) const uint TEAM = 1;
layout(constant_id = 4) const int PASS = 0;
// Segments are whole, aligned groups of neighbours in both `source` and `out`.
layout(constant_id = 5) const bool DENSE = false;

const int TOTALS = 0, WHOLE_ROWS = 1, AFTER_TOTALS = 2;
const int GROUP = 4;  // the elements that an invocation takes at a time
const int OUT = 0, SUMS = 1, SOURCE = 2;

uint segment_count() { return param(FIRST_PARAM); }
uint segment_length() { return param(FIRST_PARAM + 1); }
uint step_of(int operand) { return param(FIRST_PARAM + 2 + operand); }

// Each axis has a stride for each operand, then its size, and that size's reciprocal.
uvec3 three_params(int i) { return uvec3(param(i), param(i + 1), param(i + 2)); }

uvec3 find_segment(uint number) {
    uvec3 starts = three_params(FIRST_PARAM + 5);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, FIRST_PARAM + 11 + 5 * axis, index);
        starts += index * three_params(FIRST_PARAM + 8 + 5 * axis);
    }
    return starts;
}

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
        group[k] = state_of(from_source(DENSE ? pick_source(chunk, k % CHUNK) : load_source(at)));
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
            place_out(chunk, k % CHUNK, to_out(value_of(after)));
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

shared State partial[TEAM];

// Return what the members before this one hold together, and in `total` what all of them do.
State scan_team(uint member, State own, out State total) {
    partial[member] = own;
    barrier();
    for (uint reach = 1u; reach < TEAM; reach *= 2u) {
        if (member >= reach) own = combine(partial[member - reach], own);
        barrier();
        partial[member] = own;
        barrier();
    }
    total = partial[TEAM - 1u];
    State before = member == 0u ? nothing() : partial[max(member, 1u) - 1u];
    barrier();
    return before;
}

void main() {
    uint number = TEAM > 1u ? group_number() : invocation_number();
    uint member = TEAM > 1u ? gl_LocalInvocationID.x : 0u;
    if (number >= segment_count()) return;
    uvec3 starts = find_segment(min(number, segment_count() - 1u));
    State running = nothing();
    if (PASS == AFTER_TOTALS) running = LOAD_STATE(load_sums, starts[SUMS]);
    for (uint done = 0u; done < segment_length(); done += TEAM * GROUP) {
        uint first = done + member * GROUP;
        State group[GROUP];
        load_group(starts[SOURCE], first, group);
        if (TEAM > 1u) {
            State total, before = scan_team(member, total_of(nothing(), group), total);
            if (PASS != TOTALS) store_group(starts[OUT], first, combine(running, before), group);
            running = combine(running, total);
        } else if (PASS == TOTALS) {
            running = total_of(running, group);
        } else {
            running = store_group(starts[OUT], first, running, group);
        }
    }
    if (PASS == TOTALS && member == 0u) STORE_STATE(store_sums, starts[SUMS], running)
}
