// The start of the file that is generated for a call's tensors. The push constants are the user's,
// so the parameters are a uniform block, just before the images.

#include <access.glsl>
#include <cast.glsl>

// Axis k of the collapsed loop, innermost first, and the length of the tensor's axis -1 - k.
struct vkt_Axis {
    uint vkt_size, vkt_reciprocal, vkt_stride, vkt_length;
};

// The host's VIEW has the same members, by name.
struct vkt_View {
    uint vkt_size, vkt_rank, vkt_start;
    vkt_Axis vkt_axes[32];
};

layout(binding = FIRST_BINDING - 1) uniform vkt_Parameters {
    uvec4 vkt_words[VKT_WORDS / 4];  // addresses and packings, for tensor.glsl
    vkt_View vkt_views[VKT_VIEWS];
};

uint param(int i) { return vkt_words[i >> 2][i & 3]; }

// Return the position of a tensor's `index`-th element, in row-major order.
uint vkt_position(int vkt_view, int axes, uint index) {
    uint position = vkt_views[vkt_view].vkt_start;
    [[unroll]] for (int k = 0; k < axes - 1; k++) {
        vkt_Axis vkt_axis = vkt_views[vkt_view].vkt_axes[k];
        uint along;
        index = divide(index, Divisor(vkt_axis.vkt_size, vkt_axis.vkt_reciprocal), along);
        position += along * vkt_axis.vkt_stride;
    }
    return position + index * vkt_views[vkt_view].vkt_axes[axes - 1].vkt_stride;
}

// The generated file defines each tensor's functions.
#define VKT_DECLARE_IN(number, type, name)
#define VKT_DECLARE_OUT(number, type, name)
