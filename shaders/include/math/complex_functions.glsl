// Read once for each precision, as are the files that it lists.
#include "math/precision.glsl"
#include "math/complex_arithmetic.glsl"
#include "math/complex_exponential.glsl"
#include "math/complex_logarithm.glsl"
#undef REAL
