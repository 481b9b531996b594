// A loop nest of RANK axes, innermost first, over OPERANDS views. launch/builder.py fills it in.
// Strides may be negative: positions wrap round, and come right in the end.

CONSTANT(int, RANK) = 1;
PARAMETER_ARRAY(uint, first_position, OPERANDS);
PARAMETER_ARRAY(uint, axis_strides, RANK * OPERANDS);
PARAMETER_ARRAY(Divisor, axis_size, RANK - 1);  // nothing is divided by the outermost

uint axis_stride(int axis, int operand) { return axis_strides(axis * OPERANDS + operand); }

// Give each operand's position in the loop's `number`-th step.
void find_positions(uint number, out uint positions[OPERANDS]) {
    [[unroll]] for (int k = 0; k < OPERANDS; k++) positions[k] = first_position(k);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, axis_size(axis), index);
        [[unroll]] for (int k = 0; k < OPERANDS; k++) positions[k] += index * axis_stride(axis, k);
    }
}
