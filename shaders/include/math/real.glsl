// Elementary functions of float and double, named m_*, within 4 ulps and with the special cases of
// the Array API standard. docs/accuracy.md has the measured errors.
//
// They rely only on what Vulkan promises: + - * are correctly rounded, division and sqrt are good
// to a few ulps for moderate operands, nothing need be fused, and subnormals may be flushed.
// Subnormal arguments are read by their bits, so only subnormal results can be lost.
#ifndef VKT_MATH_REAL
#define VKT_MATH_REAL

#include "values.glsl"
#include "math/series.glsl"

// The word that has the sign and the exponent.
uint top_word(float x) { return floatBitsToUint(x); }
uint top_word(double x) { return unpackDouble2x32(x).y; }
float with_top_word(float x, uint word) { return uintBitsToFloat(word); }
double with_top_word(double x, uint word) {
    return packDouble2x32(uvec2(unpackDouble2x32(x).x, word));
}

// The word that has the last digits.
uint low_word(float x) { return floatBitsToUint(x); }
uint low_word(double x) { return unpackDouble2x32(x).x; }

// False for a subnormal, even where comparisons flush it.
bool is_zero_bits(float x) { return (floatBitsToUint(x) & 0x7fffffffu) == 0u; }
bool is_zero_bits(double x) { return size_bits(x) == uvec2(0); }

// The first 12 or 26 digits: the product of two such numbers is exact.
float high_half(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }
double high_half(double x) { return packDouble2x32(unpackDouble2x32(x) & uvec2(0xf8000000u, ~0u)); }

// The functions choose with mix, any and all, since ?:, || and && around a call become branches.
#define REAL_WORDS 1
#include "math/real_functions.glsl"
#undef REAL_WORDS
#define REAL_WORDS 2
#include "math/real_functions.glsl"
#undef REAL_WORDS

#endif
