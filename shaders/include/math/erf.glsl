// The error function, and the normal distribution's. The polynomials are made as series.glsl says.
#ifndef VKT_MATH_ERF
#define VKT_MATH_ERF

#include "math/real.glsl"

// erf(x) = x + x p(z), for z = x^2 <= 1.
float erf_series(float z) {
    float p = 7.875875e-05;
    p = fma(p, z, -0.00080168643);
    p = fma(p, z, 0.0051890872);
    p = fma(p, z, -0.026854211);
    p = fma(p, z, 0.11283594);
    p = fma(p, z, -0.37612626);
    return fma(p, z, 0.12837917);
}
double erf_series(double z) {
    double p = 5.957176147748911e-11LF;
    p = fma(p, z, -1.1372848856791674e-09LF);
    p = fma(p, z, 1.4659775274047436e-08LF);
    p = fma(p, z, -1.6350312701054695e-07LF);
    p = fma(p, z, 1.6461000484121368e-06LF);
    p = fma(p, z, -1.4925595266831182e-05LF);
    p = fma(p, z, 0.0001205533111164271LF);
    p = fma(p, z, -0.000854832698083379LF);
    p = fma(p, z, 0.0052239776248180145LF);
    p = fma(p, z, -0.026866170645076792LF);
    p = fma(p, z, 0.11283791670954879LF);
    p = fma(p, z, -0.3761263890318375LF);
    return fma(p, z, 0.1283791670955126LF);
}

// erfc(x) = exp(-x^2) p(t) / (x + 3), for t = (x - 3) / (x + 3) in [-1, 0.55], or in [-1, 0.81] for
// a double. Beyond that, erfc underflows.
float erfc_series(float t) {
    float p = -0.00033353522;
    p = fma(p, t, -0.0004982338);
    p = fma(p, t, 0.0030787718);
    p = fma(p, t, -0.0012170541);
    p = fma(p, t, -0.026837);
    p = fma(p, t, 0.11952715);
    p = fma(p, t, -0.31046656);
    p = fma(p, t, 0.59022844);
    p = fma(p, t, -0.8833945);
    return fma(p, t, 1.0740069);
}
double erfc_series(double t) {
    double p = -1.5977365577824217e-09LF;
    p = fma(p, t, -6.341536716309293e-09LF);
    p = fma(p, t, 2.4714575140865844e-09LF);
    p = fma(p, t, 4.868775597194424e-08LF);
    p = fma(p, t, 4.0041847444327494e-08LF);
    p = fma(p, t, -2.3303502945222668e-07LF);
    p = fma(p, t, -4.0237432479110906e-07LF);
    p = fma(p, t, 9.994027483157486e-07LF);
    p = fma(p, t, 2.762245041186241e-06LF);
    p = fma(p, t, -4.749747295342733e-06LF);
    p = fma(p, t, -1.746944994858203e-05LF);
    p = fma(p, t, 3.0398383997775376e-05LF);
    p = fma(p, t, 0.00010756123658039004LF);
    p = fma(p, t, -0.00027677789785317215LF);
    p = fma(p, t, -0.0005483096574249015LF);
    p = fma(p, t, 0.003034062008024493LF);
    p = fma(p, t, -0.0012124166299148505LF);
    p = fma(p, t, -0.026827234624960974LF);
    p = fma(p, t, 0.11952776128739828LF);
    p = fma(p, t, -0.3104672619005521LF);
    p = fma(p, t, 0.5902283571041002LF);
    p = fma(p, t, -0.8833944531698837LF);
    return fma(p, t, 1.0740069070883398LF);
}

#define REAL_WORDS 1
#include "math/erf_functions.glsl"
#undef REAL_WORDS
#define REAL_WORDS 2
#include "math/erf_functions.glsl"
#undef REAL_WORDS

#endif
