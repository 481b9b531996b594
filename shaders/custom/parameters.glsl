// The start of the file that is generated for a call's tensors. The push constants are the user's,
// so the parameters are VKT_ROWS rows of a uniform block, just before the images.

#include <access.glsl>
#include <cast.glsl>

layout(binding = FIRST_BINDING - 1) uniform vkt_Parameters { uvec4 vkt_rows[VKT_ROWS]; };

uint param(int i) { return vkt_rows[i >> 2][i & 3]; }

// A tensor's first row has its first position in z. Each later one starts with an axis to walk,
// innermost first: its length, that one's reciprocal, and its stride.
uint vkt_position(int row, int axes, uint index) {
    uint position = vkt_rows[row].z;
    [[unroll]] for (int k = 1; k < axes; k++) {
        uint along;
        index = divide(index, param_Divisor(4 * (row + k)), along);
        position += along * vkt_rows[row + k].z;
    }
    return position + index * vkt_rows[row + axes].z;
}

// The generated file defines each tensor's functions.
#define VKT_DECLARE_IN(number, type, name)
#define VKT_DECLARE_OUT(number, type, name)
