// A loop over tasks, each of which has one matrix of each of the OPERANDS. linalg/stacks.py fills
// it in, and reads matrix.glsl for each operand after this.

#include "loop.glsl"

PARAMETER(uint, task_count);
PARAMETER_ARRAY(uvec2, matrix_shape, OPERANDS);  // rows and columns
PARAMETER_ARRAY(uvec2, matrix_strides, OPERANDS);

uint corners[OPERANDS];

// Find the task's matrices, and tell whether there is such a task.
bool take_task(uint number) {
    find_positions(min(number, task_count() - 1u), corners);
    return number < task_count();
}

// A row or column past the edge repeats the last one. So no load needs a branch, and lavapipe 26
// may load where no invocation is active.
uint position_of(int operand, uint row, uint column) {
    uvec2 steps = min(uvec2(row, column), matrix_shape(operand) - 1u) * matrix_strides(operand);
    return corners[operand] + steps.x + steps.y;
}
