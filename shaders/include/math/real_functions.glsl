// Read once for each precision, as are the files that it lists.
#include "math/precision.glsl"
#include "math/arithmetic.glsl"
#include "math/division.glsl"
#include "math/exponential.glsl"
#include "math/logarithm.glsl"
#include "math/trigonometry.glsl"
#undef REAL
