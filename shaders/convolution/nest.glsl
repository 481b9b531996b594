// out[row, column] = the sum over k of a[row, k] * b[k, column], for a batch of matrices that exist
// only as loop nests over the operands: see _kernels/convolution/nests.py. `b` is seen through a
// window, and is zero in the padding. A workgroup takes a block of one result.
//
// The source defines TENSORS, VALUE, OUT_BITS, encode and a decode_ for each input.

#define CONVOLUTION

CONSTANT(int, ROWS) = 1;
CONSTANT(int, COLUMNS) = 1;
// How far along k one turn of the loop goes.
CONSTANT(int, DEPTH) = 1;
// The workgroup is this many invocations wide and high.
CONSTANT(uint, ACROSS) = 1;
CONSTANT(uint, DOWN) = 1;

const uint BLOCK_ROWS = DOWN * uint(ROWS), BLOCK_COLUMNS = ACROSS * uint(COLUMNS);

// The axes of k come first, then those of the columns, the rows and the batch.
CONSTANT(int, FIRST_COLUMN_AXIS) = 1;
CONSTANT(int, FIRST_ROW_AXIS) = 1;
CONSTANT(int, FIRST_BATCH_AXIS) = 1;
// Along so many spatial axes the window reaches into the padding.
CONSTANT(int, PADDED_AXES) = 0;

PARAMETER(uint, block_count);
PARAMETER(Divisor, blocks_across);
PARAMETER(Divisor, blocks_down);
PARAMETER(uint, row_count);
PARAMETER(uint, column_count);
PARAMETER(uint, length_of_k);
PARAMETER(uint, slab_length);  // of the part of k that one workgroup sums
PARAMETER(bool, starts_sums);  // no other dispatch has an earlier part
PARAMETER_ARRAY(uint, extent, 3);  // of `b`, along the padded axes

// A step along an axis moves each tensor's position, the start of the slab, and the window.
#define OPERANDS (TENSORS + 4)
#include "loop.glsl"
const int OUT = 0, A = 1, B = 2, BIAS = 3, K_START = TENSORS, WINDOW = TENSORS + 1;

struct Place {
    uint at[OPERANDS];
};

Place moved(Place place, uint number, int first_axis, int end_axis) {
    [[unroll]] for (int axis = first_axis; axis < end_axis; axis++) {
        uint index = number;
        if (axis + 1 < end_axis) number = divide(number, axis_size(axis), index);
        [[unroll]] for (int n = 0; n < OPERANDS; n++) place.at[n] += index * axis_stride(axis, n);
    }
    return place;
}

Place nowhere() {
    Place place;
    [[unroll]] for (int n = 0; n < OPERANDS; n++) place.at[n] = 0u;
    return place;
}

// Past an edge these repeat the last step, column or row, so that no load needs a branch.
Place at_step(uint k) {
    return moved(nowhere(), min(k, max(length_of_k(), 1u) - 1u), 0, FIRST_COLUMN_AXIS);
}
Place at_column(Place from, uint column) {
    return moved(from, min(column, column_count() - 1u), FIRST_COLUMN_AXIS, FIRST_ROW_AXIS);
}
Place at_row(Place from, uint row) {
    return moved(from, min(row, row_count() - 1u), FIRST_ROW_AXIS, FIRST_BATCH_AXIS);
}

// A position in `b`, and then its indices along the padded axes.
uvec4 in_window(Place place) {
    return uvec4(place.at[B], place.at[WINDOW], place.at[WINDOW + 1], place.at[WINDOW + 2]);
}

bool is_inside(uvec4 point) {
    bvec3 within = lessThan(point.yzw, uvec3(extent(0), extent(1), extent(2)));
    return all(bvec3(within.x || PADDED_AXES < 1, within.y || PADDED_AXES < 2, within.z || PADDED_AXES < 3));
}

// Return `count` neighbours, which are all in the padding or all not. Position 0 can always be read.
uvec4 read_window(uvec4 point, int count, bool exists) {
    bool inside = all(bvec2(exists, is_inside(point)));
    uint position = inside ? point.x : 0u;
    uvec4 chunk = uvec4(0);
    if (count > 1) chunk = load_chunk_b(position, count);
    else insert_b(chunk, 0, load_b(position));
    return mix(uvec4(0), chunk, bvec4(inside));
}

Place corner;  // of this workgroup's matrices
uint top, left;  // of its block
uint first_k, end_k;  // of its slab, which may be empty
VALUE sums[ROWS][COLUMNS];

void find_block(uint height, uint width) {
    uint number = min(group_number(), block_count() - 1u);
    number = divide(divide(number, blocks_across(), left), blocks_down(), top);
    left *= width;
    top *= height;
    [[unroll]] for (int n = 0; n < OPERANDS; n++) corner.at[n] = first_position(n);
    corner = moved(corner, number, FIRST_BATCH_AXIS, RANK);
    first_k = min(corner.at[K_START], length_of_k());
    end_k = min(first_k + slab_length(), length_of_k());
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        [[unroll]] for (int j = 0; j < COLUMNS; j++) sums[i][j] = VALUE(0);
    }
}

VALUE multiply_add(VALUE a, VALUE b, VALUE c) { return fma(a, b, c); }

// Return what is stored for a sum. The first slab has the bias.
OUT_BITS finished(VALUE sum, Place place) {
#if TENSORS > 3
    VALUE biased = sum + decode_bias(load_bias(place.at[BIAS]));
    sum = starts_sums() && corner.at[K_START] == 0u ? biased : sum;
#endif
    return encode(sum);
}
