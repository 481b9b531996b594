// What tensor.glsl is built on: access to memory by address, and to texels by position.
// HAS_INT64, HAS_STORAGE_8BIT and HAS_STORAGE_16BIT are defined where the shader may use them, and
// WIDE_LANES and READONLY_INPUTS by the tuning.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#ifdef HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#if __VERSION__ < 450  // which brings these two; 124 is OpBitcast
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 124) uvec2 unpackUint2x32(uint64_t x);
spirv_instruction(id = 124) uint64_t packUint2x32(uvec2 x);
#endif
#endif
#ifdef HAS_STORAGE_8BIT
#extension GL_EXT_shader_8bit_storage : require
#endif
#ifdef HAS_STORAGE_16BIT
#extension GL_EXT_shader_16bit_storage : require
#endif

// The includes that are read once for each operand add its name to theirs: load becomes load_a.
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define NAMED(prefix) JOIN(prefix, T_NAME)

// A shader's `i`-th 32-bit parameter. Whoever includes this defines it.
uint param(int i);

// The reciprocal is floor((2^32 - 1) / value).
struct Divisor {
    uint value, reciprocal;
};

Divisor param_Divisor(int i) { return Divisor(param(i), param(i + 1)); }

// Division by multiplication. The estimate is at most one short, for every 32-bit n.
uint divide(uint n, Divisor divisor, out uint remainder) {
    uint quotient, unused;
    umulExtended(n, divisor.reciprocal, quotient, unused);
    remainder = n - quotient * divisor.value;
    bool short_by_one = remainder >= divisor.value;
    remainder -= short_by_one ? divisor.value : 0u;
    return quotient + uint(short_by_one);
}

// The address `bytes` after the one in the parameters `i` and `i + 1`.
uvec2 address(int i, uint bytes) {
#ifdef HAS_INT64
    // Compilers know this form, and leave the sum to the load or store itself.
    return unpackUint2x32(packUint2x32(uvec2(param(i), param(i + 1))) + uint64_t(bytes));
#else
    uint carry, low = uaddCarry(param(i), bytes, carry);
    return uvec2(low, param(i + 1) + carry);
#endif
}

layout(buffer_reference, buffer_reference_align = 4) buffer Bytes4 { uint value; };
#ifdef WIDE_LANES
// A CPU driver moves one component at a time, so wider components are faster.
layout(buffer_reference, buffer_reference_align = 8) buffer Bytes8 { uint64_t value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Bytes16 { u64vec2 value; };
uvec2 read8(uvec2 at) { return unpackUint2x32(Bytes8(at).value); }
void write8(uvec2 at, uvec2 words) { Bytes8(at).value = packUint2x32(words); }
uvec4 read16(uvec2 at) {
    u64vec2 pair = Bytes16(at).value;
    return uvec4(unpackUint2x32(pair.x), unpackUint2x32(pair.y));
}
void write16(uvec2 at, uvec4 words) {
    Bytes16(at).value = u64vec2(packUint2x32(words.xy), packUint2x32(words.zw));
}
#else
layout(buffer_reference, buffer_reference_align = 8) buffer Bytes8 { uvec2 value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Bytes16 { uvec4 value; };
uvec2 read8(uvec2 at) { return Bytes8(at).value; }
void write8(uvec2 at, uvec2 words) { Bytes8(at).value = words; }
uvec4 read16(uvec2 at) { return Bytes16(at).value; }
void write16(uvec2 at, uvec4 words) { Bytes16(at).value = words; }
#endif

uint read4(uvec2 at) { return Bytes4(at).value; }
void write4(uvec2 at, uint word) { Bytes4(at).value = word; }

uint read_part(uvec2 at, int bits) {
    return bitfieldExtract(read4(uvec2(at.x & ~3u, at.y)), int(at.x & 3u) * 8, bits);
}

// Other invocations may be writing the rest of the word.
void write_part(uvec2 at, int bits, uint value) {
    Bytes4 word = Bytes4(uvec2(at.x & ~3u, at.y));
    int shift = int(at.x & 3u) * 8;
    atomicAnd(word.value, bitfieldInsert(~0u, 0u, shift, bits));
    atomicOr(word.value, value << shift);
}

#ifdef HAS_STORAGE_8BIT
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes1 { uint8_t value; };
uint read1(uvec2 at) { return uint(Bytes1(at).value); }
void write1(uvec2 at, uint value) { Bytes1(at).value = uint8_t(value); }
#else
uint read1(uvec2 at) { return read_part(at, 8); }
void write1(uvec2 at, uint value) { write_part(at, 8, value); }
#endif

#ifdef HAS_STORAGE_16BIT
layout(buffer_reference, buffer_reference_align = 2) buffer Bytes2 { uint16_t value; };
uint read2(uvec2 at) { return uint(Bytes2(at).value); }
void write2(uvec2 at, uint value) { Bytes2(at).value = uint16_t(value); }
#else
uint read2(uvec2 at) { return read_part(at, 16); }
void write2(uvec2 at, uint value) { write_part(at, 16, value); }
#endif

// read16(Unwritten(at)) and its kin are for memory that the dispatch does not write. A GPU's compiler
// can then merge and move the loads, and use a cache for constants. Work in place gets the same
// shader without `readonly`; see launch/recipe.py.
#ifdef READONLY_INPUTS
struct Unwritten {
    uvec2 at;
};
#define READ_UNWRITTEN(n, Type, Bits) \
    layout(buffer_reference, buffer_reference_align = n) readonly buffer Input##n { Type value; }; \
    Bits read##n(Unwritten from) { return Bits(Input##n(from.at).value); }
READ_UNWRITTEN(4, uint, uint)
READ_UNWRITTEN(8, uvec2, uvec2)
READ_UNWRITTEN(16, uvec4, uvec4)
#ifdef HAS_STORAGE_8BIT
READ_UNWRITTEN(1, uint8_t, uint)
#else
uint read1(Unwritten from) { return read1(from.at); }
#endif
#ifdef HAS_STORAGE_16BIT
READ_UNWRITTEN(2, uint16_t, uint)
#else
uint read2(Unwritten from) { return read2(from.at); }
#endif
#else
#define Unwritten uvec2
#endif

// Where a position in a texture's row-major order is.
struct TexelLane {
    ivec3 texel;
    uint lane;
};

// The packing is the parameters from `i`: W, H and C, each with its reciprocal, then the packed
// dimension's number among those. A flat (2-D) texture stacks the depth slices. A texel has 1, 2 or
// 4 components, so `lanes & components / 2` is their logarithm along the packed dimension.
TexelLane locate(uint position, int i, bool flat_, uint components) {
    Divisor by_w = param_Divisor(i), by_h = param_Divisor(i + 2), by_c = param_Divisor(i + 4);
    uvec3 whc;
    uint n = divide(divide(divide(position, by_w, whc.x), by_h, whc.y), by_c, whc.z);
    uvec3 lanes = (components - 1u) * uvec3(equal(uvec3(param(i + 6)), uvec3(0, 1, 2)));
    uvec3 extents = (uvec3(by_w.value, by_h.value, by_c.value) + lanes) >> (lanes & components / 2u);
    uvec3 texel = whc >> (lanes & components / 2u);
    texel.z += n * extents.z;
    if (flat_) texel = uvec3(texel.x, texel.z * extents.y + texel.y, 0);
    lanes &= whc;
    return TexelLane(ivec3(texel), lanes.x | lanes.y | lanes.z);
}
