// A team of invocations has each row. It goes along the row once for each reduction, and once more
// to store. OPERANDS is their count; FIRST_PARAM follows their parameters.

layout(constant_id = 2) const int RANK = 1;
layout(constant_id = 3) const uint TEAM = 1;
// An invocation takes WIDTH neighbours in one access, and DEPTH of those in one step.
layout(constant_id = 4) const int WIDTH = 1;
layout(constant_id = 5) const int DEPTH = 1;
// The team is a workgroup of eight, which uses read_line. Rows are a whole number of steps.
layout(constant_id = 6) const bool LINES = false;

uint row_count() { return param(FIRST_PARAM); }
uint vector_count() { return param(FIRST_PARAM + 1); }
uint row_stride(int operand) { return param(FIRST_PARAM + 2 + OPERANDS + operand); }

uint me, member, origins[OPERANDS];
bool employed;  // the others must still reach the barriers

void find_row() {
    me = local_number(TEAM > 1u);
    member = LINES ? gl_LocalInvocationID.x : me % TEAM;
    uint row = LINES ? group_number() : group_number() * (gl_WorkGroupSize.x / TEAM) + me / TEAM;
    employed = row < row_count();
    row = min(row, row_count() - 1u);
    [[unroll]] for (int k = 0; k < OPERANDS; k++) origins[k] = param(FIRST_PARAM + 2 + k);
    // Each axis has a stride for each operand, then its size, and that size's reciprocal.
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        int first = FIRST_PARAM + 2 + 2 * OPERANDS + axis * (OPERANDS + 2);
        uint index = row;
        if (axis + 1 < RANK) row = divide(row, first + OPERANDS, index);
        [[unroll]] for (int k = 0; k < OPERANDS; k++) origins[k] += index * param(first + k);
    }
}

// `vector` is the first member's. With DEPTH above 1, rows are a whole number of steps.
#define EACH_STEP(vector) \
    [[dont_unroll]] for (uint vector = 0u; vector + (LINES ? 0u : member) < vector_count(); \
                         vector += TEAM * uint(DEPTH))
