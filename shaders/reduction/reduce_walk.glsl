// The two loops of a reduction: over the axes that it keeps, and over those that it reduces.
// VIEWS counts the positions that they follow: the outputs' first, then each input's.

layout(constant_id = 2) const int KEPT_RANK = 1;
layout(constant_id = 3) const int REDUCED_RANK = 1;
// The loops visit vectors of this many neighbours, which belong to COLUMNS outputs: one, or one each.
layout(constant_id = 4) const int VECTOR = 1;
layout(constant_id = 5) const int COLUMNS = 1;
// An invocation takes this many vectors at a time.
layout(constant_id = 6) const int DEPTH = 1;
// Several invocations work on each output.
layout(constant_id = 7) const bool TEAMS = false;
// The workgroup is eight invocations that run in step: 1 along the first reduced axis, as a team, or
// 2 across the first kept one. Positions are then the first invocation's, and uniform.
layout(constant_id = 8) const int IN_STEP = 0;
const uint STEP_ALONG = IN_STEP == 1 ? 8u : 1u, STEP_ACROSS = IN_STEP == 2 ? 8u : 1u;
#define OPERAND_CONSTANT(number) 9 + 2 * (number - OUTPUTS)

// A job is one part of the reduced loop, for one vector of outputs. It has a team of invocations,
// whose numbers differ only in the bits from team_shift() up to team_shift() + team_bits().
uint job_count() { return param(FIRST_PARAM); }
uint vector_count() { return param(FIRST_PARAM + 1); }
uint vectors_in_part() { return param(FIRST_PARAM + 2); }
uint part_stride() { return param(FIRST_PARAM + 3); }
int team_shift() { return TEAMS ? int(param(FIRST_PARAM + 4) >> 8) : 0; }
int team_bits() { return TEAMS ? int(param(FIRST_PARAM + 4) & 255u) : 0; }
uint start(int view) { return param(FIRST_PARAM + 5 + view); }
uint neighbour_stride(int view) { return param(FIRST_PARAM + 5 + VIEWS + view); }

// Each axis has a stride for each view, then its size and that size's reciprocal. Kept ones are first.
int axis_param(int axis) { return FIRST_PARAM + 5 + 2 * VIEWS + axis * (VIEWS + 2); }

// How far this invocation's position is from the first one's.
uint lane_offset(int view) {
    int axis = IN_STEP == 1 ? KEPT_RANK : 0;
    return IN_STEP == 0 ? 0u : gl_LocalInvocationID.x * param(axis_param(axis) + view);
}

// Return a job's part, and each view's position at the start of the reduced loop.
// Strides may be negative: positions wrap round, and come right in the end.
uint find_job(uint number, out uint origins[VIEWS]) {
    [[unroll]] for (int k = 0; k < VIEWS; k++) origins[k] = start(k);
    [[unroll]] for (int axis = 0; axis < KEPT_RANK; axis++) {
        uint index;
        number = divide(number, axis_param(axis) + VIEWS, index);
        [[unroll]] for (int k = 0; k < VIEWS; k++) origins[k] += index * param(axis_param(axis) + k);
    }
    origins[0] += number * part_stride();
    return number;
}

void find_vector(uint number, inout uint positions[VIEWS]) {
    [[unroll]] for (int axis = 0; axis < REDUCED_RANK; axis++) {
        int at = axis_param(KEPT_RANK + axis);
        uint index = number;
        if (axis + 1 < REDUCED_RANK) number = divide(number, at + VIEWS, index);
        [[unroll]] for (int k = 1; k < VIEWS; k++) positions[k] += index * param(at + k);
    }
}
