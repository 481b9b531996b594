// The distributions that take more than one block of random bits, in both precisions.
//
// As in random.glsl there is only integer arithmetic, and `precise` sums and products, so every
// device gives the same bits. Of math/real.glsl they use only helpers that are exact. Any change
// to a constant, or to the order of operations or of draws, changes the stream.
#ifndef VKT_RANDOM_SAMPLERS
#define VKT_RANDOM_SAMPLERS

#include "random/random.glsl"
#include "math/real.glsl"

// Each rejection sampler accepts over half of its proposals, so it all but never runs out of tries.
// The bound is for parameters such as NaN.
const int MOST_TRIES = 64;

// An element's own supply of blocks. Its type selects the precision of what is drawn from it.
struct Source_float { uvec4 counter; uvec2 key; };
struct Source_double { uvec4 counter; uvec2 key; };

uvec4 draw_block(inout Source_float s) { return philox(uvec4(s.counter.xy, s.counter.z++, s.counter.w), s.key); }
uvec4 draw_block(inout Source_double s) { return philox(uvec4(s.counter.xy, s.counter.z++, s.counter.w), s.key); }

Number number_of(float x) { return from_float(uvec2(floatBitsToUint(x), 0), 8, 23); }
Number number_of(double x) { return from_float(unpackDouble2x32(x), 11, 52); }

#define REAL_WORDS 1
#define TYPED(name) name##_float
#define REAL4 vec4
#include "random/each_precision.glsl"

#define REAL_WORDS 2
#define TYPED(name) name##_double
#define REAL4 dvec4
#include "random/each_precision.glsl"

#endif
