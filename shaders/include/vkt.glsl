// Tensors of any dtype, strides and storage, for a vkt.Kernel. See docs/kernels.md.
//
//   TENSOR_IN(binding, type, name);     an argument that is read, its elements converted to `type`
//   TENSOR_OUT(binding, type, name);    one that is written, and may be read
//
//   int tensorSize(t)               the number of elements
//   int tensorSize(t, axis)         the length of an axis; a negative one counts from the right
//   int tensorRank(t)
//   type tensorLoad(t, at)          `at` is a row-major index, or 2 to 4 coordinates
//   void tensorStore(t, at, value)
#ifndef VKT_GLSL
#define VKT_GLSL

#include <custom/operands.glsl>

// Debug mode defines these, to report an index that is out of range.
#ifndef VKT_NOTE
#define VKT_NOTE(at, length_)
#define VKT_REPORTED(index) index
#endif

// Adds a coordinate to a row-major index. Once out of range, the index stays so.
uint vkt_step(uint index, uint at, int length_) {
    VKT_NOTE(at, length_);
    uint high, low;
    umulExtended(index, uint(length_), high, low);
    return high == 0u && int(low) >= 0 && at < uint(length_) ? low + at : ~0u;
}

// A tensor's name is a constant of a type of its own, so that overloading finds its functions.
// `vkt_length_` counts axes from the last.
#define VKT_READ(type, name) \
    struct vkt_type_##name { int vkt_unused; }; \
    int tensorSize(vkt_type_##name vkt_t) { return int(vkt_elements_##name()); } \
    int tensorRank(vkt_type_##name vkt_t) { return int(vkt_rank_##name()); } \
    int tensorSize(vkt_type_##name vkt_t, int vkt_axis) { \
        uint vkt_k = uint((vkt_axis < 0 ? 0 : tensorRank(vkt_t)) - 1 - vkt_axis); \
        return vkt_k < 32u ? int(vkt_length_##name(vkt_k & 31u)) : 1; \
    } \
    uint vkt_index(vkt_type_##name vkt_t, uint vkt_at) { \
        VKT_NOTE(vkt_at, tensorSize(vkt_t)); \
        return vkt_at; \
    } \
    uint vkt_index(vkt_type_##name vkt_t, uvec2 vkt_at) { \
        return vkt_index(vkt_t, vkt_step(vkt_at[0], vkt_at[1], tensorSize(vkt_t, -1))); \
    } \
    uint vkt_index(vkt_type_##name vkt_t, uvec3 vkt_at) { \
        uint vkt_first = vkt_step(vkt_at[0], vkt_at[1], tensorSize(vkt_t, -2)); \
        return vkt_index(vkt_t, uvec2(vkt_first, vkt_at[2])); \
    } \
    uint vkt_index(vkt_type_##name vkt_t, uvec4 vkt_at) { \
        uint vkt_first = vkt_step(vkt_at[0], vkt_at[1], tensorSize(vkt_t, -3)); \
        return vkt_index(vkt_t, uvec3(vkt_first, vkt_at[2], vkt_at[3])); \
    } \
    type vkt_load(vkt_type_##name vkt_t, uint vkt_at) { \
        bool vkt_inside = vkt_at < tensorSize(vkt_t); \
        type vkt_value = vkt_load_##name(vkt_inside ? vkt_at : 0u); \
        return vkt_inside ? vkt_value : type(0); \
    }

#define VKT_WRITE(type, name) \
    void vkt_store(vkt_type_##name vkt_t, uint vkt_at, type vkt_value) { \
        if (vkt_at < tensorSize(vkt_t)) vkt_store_##name(vkt_at, vkt_value); \
    }

#define VKT_NAME(name) const vkt_type_##name name = vkt_type_##name(0)

#define TENSOR_IN(number, type, name) \
    VKT_DECLARE_IN(number, type, name) VKT_READ(type, name) VKT_NAME(name)
#define TENSOR_OUT(number, type, name) \
    VKT_DECLARE_OUT(number, type, name) VKT_READ(type, name) VKT_WRITE(type, name) VKT_NAME(name)

// They are macros so that a report has the user's line.
#define tensorLoad(t, at) vkt_load(t, VKT_REPORTED(vkt_index(t, at)))
#define tensorStore(t, at, value) vkt_store(t, VKT_REPORTED(vkt_index(t, at)), value)

#endif
