// The elementary functions of vec2 and dvec2 as complex numbers, named m_*. They are within a few
// ulps of the result's modulus, and overflow only where the result does. Branch cuts follow the
// sign of zero.
#ifndef VKT_MATH_COMPLEX
#define VKT_MATH_COMPLEX

#include "math/real.glsl"

#define REAL_WORDS 1
#include "math/complex_functions.glsl"
#undef REAL_WORDS
#define REAL_WORDS 2
#include "math/complex_functions.glsl"
#undef REAL_WORDS

#endif
