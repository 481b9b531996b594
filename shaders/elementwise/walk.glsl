// The loop of an element-wise shader, cut into tiles of TILE_X by TILE_Y elements along its first
// two axes. OPERANDS is their count, with the outputs first; FIRST_PARAM follows their parameters.

layout(constant_id = 2) const int RANK = 1;
layout(constant_id = 3) const int TILE_X = 1;
layout(constant_id = 4) const int TILE_Y = 1;
// Consecutive tiles fill a block of this many, so that they share cache lines along both axes.
layout(constant_id = 5) const uint BLOCK_X = 1;
layout(constant_id = 6) const uint BLOCK_Y = 1;
// Some tiles hang over an edge.
layout(constant_id = 7) const bool RAGGED = false;
// Each row's tiles start early, at the start of the output's chunk.
layout(constant_id = 8) const bool SHIFTED = false;
// The output is a texture, and this dispatch writes only the lane given by pass_lane().
layout(constant_id = 9) const bool ONE_LANE = false;
// A workgroup has each tile (shared_map.glsl or line_map.glsl), not an invocation. Both ways are in
// one shader, so that a new shape needs no run of the compiler.
layout(constant_id = 10) const bool BY_GROUP = false;
#define OPERAND_CONSTANT(number) 11 + 2 * (number)

const int TILE = BY_GROUP ? 1 : TILE_X * TILE_Y;
const int GROUP_TILE = BY_GROUP ? TILE_X * TILE_Y : 0;

uint tile_count() { return param(FIRST_PARAM); }
ivec2 plane_size() { return ivec2(param(FIRST_PARAM + 1), param(FIRST_PARAM + 2)); }
uint pass_lane() { return param(FIRST_PARAM + 3); }
uint start(int operand) { return param(FIRST_PARAM + 4 + operand); }

// Each axis has a stride for each operand, then its count of blocks, and that count's reciprocal.
int axis_param(int axis) { return FIRST_PARAM + 4 + OPERANDS + axis * (OPERANDS + 2); }
// With `?:` this is a branch for each operand, and SwiftShader's compile time doubles with each.
uint stride(int operand, int axis) { return mix(0u, param(axis_param(axis) + operand), axis < RANK); }

// Return the tile's corner, and each operand's position at x = 0 in the tile's first row.
// Strides may be negative: positions wrap round, and come right in the end.
ivec2 find_tile(uint number, out uint rows[OPERANDS]) {
    uvec2 corner = uvec2(number % BLOCK_X, number / BLOCK_X % BLOCK_Y);
    number /= BLOCK_X * BLOCK_Y;
    [[unroll]] for (int k = 0; k < OPERANDS; k++) rows[k] = start(k);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, axis_param(axis) + OPERANDS, index);
        if (axis == 0) {
            corner.x = (index * BLOCK_X + corner.x) * uint(TILE_X);
        } else {
            if (axis == 1) index = corner.y = (index * BLOCK_Y + corner.y) * uint(TILE_Y);
            [[unroll]] for (int k = 0; k < OPERANDS; k++) rows[k] += index * stride(k, axis);
        }
    }
    return ivec2(corner);
}

bool inside(ivec2 at) { return at.x >= 0 && all(lessThan(at, plane_size())); }

uint step_to(int operand, uint position, ivec2 by) {
    return position + uint(by.x) * stride(operand, 0) + uint(by.y) * stride(operand, 1);
}
