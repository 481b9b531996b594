// What the indexing shaders start with: a loop with one step for each invocation.

#include "integer.glsl"

PARAMETER(uint, step_count);
#include "loop.glsl"

// Stands for a flat index that is out of range, or that a later duplicate overrides.
const uvec2 NO_INDEX = uvec2(0, 1u << 31);

// Give each operand's position, and tell whether this invocation has a step.
bool visit(out uint at[OPERANDS]) {
    find_positions(min(invocation_number(), step_count() - 1u), at);
    return invocation_number() < step_count();
}

// The address of an item that may be any distance from `start`, either way.
uvec2 far(uvec2 start, uvec2 items, int item_bytes) {
    return add64(start, shift_left64(items, findMSB(item_bytes)));
}
