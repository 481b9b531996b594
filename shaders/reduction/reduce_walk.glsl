// The two loops of a reduction: over the axes that it keeps, and over those that it reduces.
// OPERANDS counts the positions that they follow: one for all the outputs, then one for each input.

// The first KEPT_RANK axes are kept, and the others reduced.
CONSTANT(int, KEPT_RANK) = 1;
// The loops visit vectors of this many neighbours, which belong to COLUMNS outputs: one, or one each.
CONSTANT(int, VECTOR) = 1;
CONSTANT(int, COLUMNS) = 1;
// An invocation takes this many vectors at a time.
CONSTANT(int, DEPTH) = 1;
// Several threads work on each output.
CONSTANT(bool, SHARES_OUTPUTS) = false;
// The workgroup is eight invocations in lockstep: 1 along the first reduced axis, for one output, or
// 2 across the first kept one. Positions are then the first invocation's, and uniform.
CONSTANT(int, LOCKSTEP) = 0;
// In lockstep, every part is a whole number of steps, so a step needs no check for each vector.
CONSTANT(bool, WHOLE_STEPS) = false;
const uint STEP_ALONG = LOCKSTEP == 1 ? 8u : 1u, STEP_ACROSS = LOCKSTEP == 2 ? 8u : 1u;

// A job is one part of the reduced loop, for one vector of outputs.
PARAMETER(uint, job_count);
PARAMETER(uint, vector_count);
PARAMETER(uint, vectors_in_part);
PARAMETER(uint, part_stride);
PARAMETER_ARRAY(uint, neighbour_stride, OPERANDS);

// The numbers of one job's threads differ only in thread_bits() bits, from thread_shift() up.
// The two share a word, since push constants are few.
PARAMETER(uint, thread_field);
int thread_shift() { return SHARES_OUTPUTS ? int(thread_field() >> 8) : 0; }
int thread_bits() { return SHARES_OUTPUTS ? int(thread_field() & 255u) : 0; }

#include "loop.glsl"

// How far this invocation's position is from the first one's.
uint lane_offset(int view) {
    int axis = LOCKSTEP == 1 ? KEPT_RANK : 0;
    return LOCKSTEP == 0 ? 0u : line_lane() * axis_stride(axis, view);
}

// Return a job's part, and each view's position at the start of the reduced loop.
uint find_job(uint number, out uint origins[OPERANDS]) {
    [[unroll]] for (int k = 0; k < OPERANDS; k++) origins[k] = first_position(k);
    [[unroll]] for (int axis = 0; axis < KEPT_RANK; axis++) {
        uint index;
        number = divide(number, axis_size(axis), index);
        [[unroll]] for (int k = 0; k < OPERANDS; k++) origins[k] += index * axis_stride(axis, k);
    }
    origins[0] += number * part_stride();
    return number;
}

void find_vector(uint number, inout uint positions[OPERANDS]) {
    [[unroll]] for (int axis = KEPT_RANK; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, axis_size(axis), index);
        [[unroll]] for (int k = 1; k < OPERANDS; k++) positions[k] += index * axis_stride(axis, k);
    }
}
