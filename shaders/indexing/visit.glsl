// A loop with one step for each invocation. The parameters from FIRST_PARAM are the count of steps,
// each operand's start, and then for each axis the operands' strides, its size and that size's
// reciprocal. The shader's own parameters start at OWN_PARAM, and its own constants at id 3.

#include "integer.glsl"

layout(constant_id = 2) const int RANK = 1;

// The place of an index that is out of range, or that a later duplicate overrides.
const uvec2 NOWHERE = uvec2(0, 1u << 31);

uvec2 own_param64(int i) { return uvec2(param(OWN_PARAM + i), param(OWN_PARAM + i + 1)); }

// Give each operand's position, and tell whether this invocation has a step.
bool visit(out uint at[OPERANDS]) {
    uint count = param(FIRST_PARAM), number = min(invocation_number(), count - 1u);
    [[unroll]] for (int k = 0; k < OPERANDS; k++) at[k] = param(FIRST_PARAM + 1 + k);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        int strides = FIRST_PARAM + 1 + OPERANDS + axis * (OPERANDS + 2);
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, strides + OPERANDS, index);
        [[unroll]] for (int k = 0; k < OPERANDS; k++) at[k] += index * param(strides + k);
    }
    return invocation_number() < count;
}

// The address of an item that may be any distance from `start`, either way.
uvec2 far(uvec2 start, uvec2 items, int item_bytes) {
    return add64(start, shift_left64(items, findMSB(item_bytes)));
}
