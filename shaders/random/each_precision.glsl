// Read once for each precision, as are the files that it lists.
#include "math/precision.glsl"
#define SOURCE TYPED(Source)
#include "random/portable.glsl"
#include "random/continuous.glsl"
#include "random/discrete.glsl"
#undef SOURCE
#undef REAL
#undef REAL4
#undef TYPED
#undef REAL_WORDS
