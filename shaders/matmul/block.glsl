// out[row, column] = the sum over k of a[row, k] * b[k, column], for a batch of matrices.
// A workgroup takes a block of one result, and each invocation ROWS by COLUMNS sums of that.
//
// All three have one dtype, or are floats of up to 32 bits. The source defines VALUE, plus,
// multiply_add, a decode_ for each operand and encode, and ends with one of the other files here.

CONSTANT(int, ROWS) = 1;
CONSTANT(int, COLUMNS) = 1;
// How far along k one turn of the loop goes.
CONSTANT(int, DEPTH) = 1;
// The workgroup is this many invocations wide and high.
CONSTANT(uint, ACROSS) = 1;
CONSTANT(uint, DOWN) = 1;

const uint BLOCK_ROWS = DOWN * uint(ROWS), BLOCK_COLUMNS = ACROSS * uint(COLUMNS);

PARAMETER(uint, block_count);
PARAMETER(uint, row_count);
PARAMETER(uint, column_count);
PARAMETER(uint, length_of_k);
PARAMETER(uvec2, k_strides);  // of a and b
PARAMETER(bool, adds_to_out);

// The axes are the columns and the rows, whose sizes count blocks, and then the batch's.
#define OPERANDS 3
#include "loop.glsl"

// Vectors of positions and strides are (out, a, b).
uvec3 strides_of(int axis) {
    return uvec3(axis_stride(axis, 0), axis_stride(axis, 1), axis_stride(axis, 2));
}
uvec3 column_strides() { return strides_of(0); }
uvec3 row_strides() { return strides_of(1); }

uvec3 starts;  // of this workgroup's matrices
uint top, left;  // of its block
VALUE sums[ROWS][COLUMNS];

void find_block(uint height, uint width) {
    starts = uvec3(first_position(0), first_position(1), first_position(2));
    uint number = min(group_number(), block_count() - 1u);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, axis_size(axis), index);
        if (axis == 0) left = index * width;
        else if (axis == 1) top = index * height;
        else starts += index * strides_of(axis);
    }
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        [[unroll]] for (int j = 0; j < COLUMNS; j++) sums[i][j] = VALUE(0);
    }
}

// A row or column past the edge repeats the last one, so that no load needs a branch.
uint position_in_a(uint row, uint k) {
    return starts.y + min(row, row_count() - 1u) * row_strides().y + k * k_strides().x;
}
uint position_in_b(uint k, uint column) {
    return starts.z + min(column, column_count() - 1u) * column_strides().z + k * k_strides().y;
}

void store_sum(uint row, uint column, VALUE sum) {
    if (row >= row_count() || column >= column_count()) return;
    uint at = starts.x + row * row_strides().x + column * column_strides().x;
    if (adds_to_out()) sum = plus(decode_out(load_out(at)), sum);
    store_out(at, encode(sum));
}
