// Names the types and the format of the precision that has REAL_WORDS 32-bit words.
#undef REAL
#undef REAL2
#undef REAL_DIGITS
#undef REAL_BIAS
#undef REAL_SHIFT

#if REAL_WORDS == 1
#define REAL float
#define REAL2 vec2
#define REAL_DIGITS 24
#define REAL_BIAS 127
#define REAL_SHIFT 23  // of the exponent in the top word
#else
#define REAL double
#define REAL2 dvec2
#define REAL_DIGITS 53
#define REAL_BIAS 1023
#define REAL_SHIFT 20
#endif
