// The type that attention computes in, and the stores of its results.

#if !IN_DOUBLE
#define REAL_WORDS 1
#define REAL4 vec4
#define EXP exp
#define LOWEST uintBitsToFloat(0xff7fffffu)
#define MINUS_INFINITY uintBitsToFloat(0xff800000u)
float real_of(uvec2 bits) { return uintBitsToFloat(bits.x); }
#else
#include "math/real.glsl"
#define REAL_WORDS 2
#define REAL4 dvec4
#define EXP m_exp
#define LOWEST packDouble2x32(uvec2(~0u, 0xffefffffu))
#define MINUS_INFINITY packDouble2x32(uvec2(0, 0xfff00000u))
double real_of(uvec2 bits) { return packDouble2x32(bits); }
#endif
#include "math/precision.glsl"

// A query's statistics are a `peak`, near its largest score, and the `total` of exp(score - peak).
// A log-sum-exp would lose the total beside the peak that a mask of -1e9 gives.
// The total is 0 for a query that sees no key, and else at least 1.
REAL inverse_of(REAL total) { return total == 0 ? REAL(0) : 1 / total; }

#ifdef GIVES_OUTPUT
void write_statistics(uint position, REAL peak, REAL total) {
    store_statistics(position, ENCODE_statistics(peak));
    store_statistics(position + 1u, ENCODE_statistics(total));
}
#endif

void write_four(uint position, REAL4 four) {
    const int count = 4 / REAL_WORDS;
    [[unroll]] for (int first = 0; first < 4; first += count) {
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int j = 0; j < count; j++) insert_result(chunk, j, ENCODE_result(four[first + j]));
        store_chunk_result(position + first, count, chunk);
    }
}
