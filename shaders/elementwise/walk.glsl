// The loop of an element-wise shader, cut into tiles of TILE_X by TILE_Y elements along its first
// two axes. OPERANDS is their count, with the outputs first.

CONSTANT(int, TILE_X) = 1;
CONSTANT(int, TILE_Y) = 1;
// Consecutive tiles fill a block of this many, so that they share cache lines along both axes.
CONSTANT(uint, BLOCK_X) = 1;
CONSTANT(uint, BLOCK_Y) = 1;
// Some tiles hang over an edge.
CONSTANT(bool, RAGGED) = false;
// Each row's tiles start early, at the start of the output's chunk.
CONSTANT(bool, SHIFTED) = false;
// The output is a texture, and this dispatch writes only the lane given by pass_lane().
CONSTANT(bool, ONE_LANE) = false;
// A workgroup has each tile (shared_map.glsl or line_map.glsl), not an invocation. Both ways are in
// one shader, so that a new shape needs no run of the compiler.
CONSTANT(bool, BY_GROUP) = false;

const int TILE = BY_GROUP ? 1 : TILE_X * TILE_Y;
const int GROUP_TILE = BY_GROUP ? TILE_X * TILE_Y : 0;

PARAMETER(uint, tile_count);
PARAMETER(ivec2, plane_size);
PARAMETER(uint, pass_lane);
// The sizes of the first two axes count blocks of tiles.
#include "loop.glsl"

// With `?:` this is a branch for each operand, and SwiftShader's compile time doubles with each.
uint stride(int operand, int axis) { return mix(0u, axis_stride(axis, operand), axis < RANK); }

// Return the tile's corner, and each operand's position at x = 0 in the tile's first row.
ivec2 find_tile(uint number, out uint rows[OPERANDS]) {
    uvec2 corner = uvec2(number % BLOCK_X, number / BLOCK_X % BLOCK_Y);
    number /= BLOCK_X * BLOCK_Y;
    [[unroll]] for (int k = 0; k < OPERANDS; k++) rows[k] = first_position(k);
    [[unroll]] for (int axis = 0; axis < RANK; axis++) {
        uint index = number;
        if (axis + 1 < RANK) number = divide(number, axis_size(axis), index);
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
