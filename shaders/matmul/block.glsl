// out[row, column] = the sum over k of a[row, k] * b[k, column], for a batch of matrices.
// A workgroup takes a block of one result, and each invocation ROWS by COLUMNS sums of that.
//
// All three have one dtype, except that partial sums of half types are wide. The source defines
// VALUE, plus, times, decode, decode_out and encode, and ends with one of the other files here.

layout(constant_id = 2) const int BATCH_RANK = 0;
layout(constant_id = 3) const int ROWS = 1;
layout(constant_id = 4) const int COLUMNS = 1;
// How far along k one turn of the loop goes.
layout(constant_id = 5) const int DEPTH = 1;
// The workgroup is this many invocations wide.
layout(constant_id = 6) const uint ACROSS = 1;
#define FIRST_VARIANT_CONSTANT 7

const uint DOWN = WORKGROUP / ACROSS;
const uint BLOCK_ROWS = DOWN * uint(ROWS), BLOCK_COLUMNS = ACROSS * uint(COLUMNS);

// Vectors of positions and strides are (out, a, b). Negative strides wrap round and come right.
uvec3 three_params(int i) { return uvec3(param(i), param(i + 1), param(i + 2)); }

uint block_count() { return param(FIRST_PARAM); }
uint row_count() { return param(FIRST_PARAM + 1); }
uint column_count() { return param(FIRST_PARAM + 2); }
uint length_of_k() { return param(FIRST_PARAM + 3); }
uvec2 k_strides() { return uvec2(param(FIRST_PARAM + 4), param(FIRST_PARAM + 5)); }
bool adds_to_out() { return param(FIRST_PARAM + 6) != 0u; }

// The axes are the columns, the rows and the batch's. Each has its strides, then its count of
// blocks, and that count's reciprocal.
int axis_param(int axis) { return FIRST_PARAM + 10 + 5 * axis; }
uvec3 column_strides() { return three_params(axis_param(0)); }
uvec3 row_strides() { return three_params(axis_param(1)); }

uvec3 starts;  // of this workgroup's matrices
uint top, left;  // of its block
VALUE sums[ROWS][COLUMNS];

void find_block(uint height, uint width) {
    starts = three_params(FIRST_PARAM + 7);
    uint number = min(group_number(), block_count() - 1u);
    [[unroll]] for (int axis = 0; axis < 2 + BATCH_RANK; axis++) {
        uint index = number;
        if (axis <= BATCH_RANK) number = divide(number, axis_param(axis) + 3, index);
        if (axis == 0) left = index * width;
        else if (axis == 1) top = index * height;
        else starts += index * three_params(axis_param(axis));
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
