// Random numbers. Each element is a function of its own block of 128 random bits.
//
// Users rely on getting the same bits from every device and every release. So there is only integer
// arithmetic here, and `precise` sums and products, which IEEE 754 fixes; Vulkan lets division, sqrt,
// log and sin differ. Any change to a constant or to the order of operations changes the stream.
#ifndef VKT_RANDOM
#define VKT_RANDOM

#include "values.glsl"

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
uvec4 philox(uvec4 counter, uvec2 key) {
    [[unroll]] for (int i = 0; i < 10; i++) {
        uvec2 high, low;
        umulExtended(counter.xz, uvec2(0xD2511F53u, 0xCD9E8D57u), high, low);
        high = high.yx ^ counter.yw ^ key;
        counter = uvec4(high.x, low.y, high.y, low.x);
        key += uvec2(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

// An integer from 0 to `most`: the whole part of (most + 1) * block / 2^128. The chances of two
// values differ by at most one part in 2^64.
uvec2 up_to(uvec4 block, uvec2 most) {
    uint sum[6] = uint[](block.x, block.y, block.z, block.w, 0u, 0u);
    [[unroll]] for (int i = 0; i < 2; i++) {
        uvec2 carried = ZERO64;
        [[unroll]] for (int j = 0; j < 4; j++) {
            uvec2 product = multiply64(uvec2(most[i], 0), uvec2(block[j], 0));
            carried = add64(add64(product, uvec2(sum[i + j], 0)), uvec2(carried.y, 0));
            sum[i + j] = carried.x;
        }
        sum[i + 4] = carried.y;
    }
    return uvec2(sum[4], sum[5]);
}

// bits / 2^64, cut to the digits that the type has, so that it is exact and below 1.
float fraction_float(uvec2 bits) { return float(int(bits.y >> 8)) * (1.0 / 16777216.0); }
double fraction_double(uvec2 bits) {
    precise double upper = double(int(bits.y >> 8)) * (1.0LF / 16777216.0LF);
    precise double sum = upper
        + double(int((bits.y & 255u) << 21 | bits.x >> 11)) * (1.0LF / 9007199254740992.0LF);
    return sum;
}

// 1 / sqrt(x) to 4 %, from halving the exponent.
float rough_inverse_root(float x) { return uintBitsToFloat(0x5f3759dfu - (floatBitsToUint(x) >> 1)); }
double rough_inverse_root(double x) {
    return packDouble2x32(uvec2(0, 0x5fe6eb50u - (unpackDouble2x32(x).y >> 1)));
}

// Box and Muller's transform: sqrt(-2 log u) sin(2 pi v), with u from the block's first half and v
// from its second. STEPS of Newton's method and TERMS of each series reach the type's precision.
#define DEFINE_NORMAL(REAL, STEPS, TERMS) \
    REAL minus_log_##REAL(uvec2 bits) { \
        /* u = m / 2^e, with m near 1, so that even the smallest u has all its digits. */ \
        int e = 63 - top_bit64(bits); \
        bits = shift_left64(bits, e); \
        bool doubled = bits.y < 0xb504f334u; \
        precise REAL m = fraction_##REAL(bits) * REAL(doubled ? 2 : 1); \
        precise REAL sum = m + 1, inverse = REAL(0.5); \
        [[unroll]] for (int i = 0; i <= STEPS; i++) inverse *= 2 - sum * inverse; \
        /* log m = 2 atanh s. */ \
        precise REAL s = (m - 1) * inverse, square = s * s, series = REAL(0); \
        const REAL terms[] = REAL[](FOR_EACH_TERM(ATANH_TERM, REAL)); \
        [[unroll]] for (int i = TERMS - 1; i >= 0; i--) series = series * square + terms[i]; \
        precise REAL result = REAL(e + int(doubled)) * REAL(0.6931471805599453LF) - 2 * (s * series); \
        return result; \
    } \
    REAL normal_##REAL(uvec4 block) { \
        precise REAL half_square = minus_log_##REAL(block.xy | ONE64); \
        precise REAL y = rough_inverse_root(2 * half_square); \
        [[unroll]] for (int i = 0; i < STEPS; i++) y *= REAL(1.5) - half_square * y * y; \
        /* A quarter turn and a sign do for the whole circle. */ \
        precise REAL x = (1 - fraction_##REAL(block.zw)) * REAL(1.5707963267948966LF); \
        precise REAL square = x * x, series = REAL(1); \
        const REAL ratios[] = REAL[](FOR_EACH_TERM(SINE_RATIO, REAL)); \
        [[unroll]] for (int i = TERMS - 1; i >= 0; i--) series = 1 - square * ratios[i] * series; \
        precise REAL size = 2 * half_square * y * (x * series); \
        return (block.z & 1u) != 0u ? -size : size; \
    }

#define ATANH_TERM(REAL, i) REAL(1.0LF / (2 * i + 1))
#define SINE_RATIO(REAL, i) REAL(1.0LF / ((2 * i + 2) * (2 * i + 3)))
#define FOR_EACH_TERM(F, REAL) \
    F(REAL, 0), F(REAL, 1), F(REAL, 2), F(REAL, 3), F(REAL, 4), F(REAL, 5), F(REAL, 6), \
    F(REAL, 7), F(REAL, 8), F(REAL, 9)

DEFINE_NORMAL(float, 3, 6)
DEFINE_NORMAL(double, 4, 10)

#endif
