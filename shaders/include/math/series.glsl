// The polynomials, which are all that differs between the precisions' algorithms. Each interpolates
// its p at the Chebyshev nodes of the stated range: mpmath.chebyfit(p, range, terms) at 80 digits,
// with the coefficients then rounded to nearest.
#ifndef VKT_MATH_SERIES
#define VKT_MATH_SERIES

// exp(r) = 1 + r + r^2 p(r), for |r| <= 0.35.
float exp_series(float r) {
    float p = 0.0001989197;
    p = fma(p, r, 0.0013934532);
    p = fma(p, r, 0.0083333105);
    p = fma(p, r, 0.041666456);
    p = fma(p, r, 0.16666667);
    return fma(p, r, 0.5);
}
double exp_series(double r) {
    double p = 1.5291041653026276e-09LF;
    p = fma(p, r, 2.5106262550879078e-08LF);
    p = fma(p, r, 2.7576219001901015e-07LF);
    p = fma(p, r, 2.755725286336732e-06LF);
    p = fma(p, r, 2.4801564116706352e-05LF);
    p = fma(p, r, 0.00019841269876840357LF);
    p = fma(p, r, 0.0013888888901322594LF);
    p = fma(p, r, 0.008333333333325551LF);
    p = fma(p, r, 0.04166666666663946LF);
    p = fma(p, r, 0.1666666666666667LF);
    return fma(p, r, 0.5000000000000002LF);
}

// 2 atanh(s) = 2 s + 2 s^3 / 3 + s^5 p(z), for z = s^2 <= 0.0295.
float atanh_series(float z) {
    float p = 0.23049964;
    p = fma(p, z, 0.28562197);
    return fma(p, z, 0.40000015);
}
double atanh_series(double z) {
    double p = 0.11725771221811145LF;
    p = fma(p, z, 0.11705988156500907LF);
    p = fma(p, z, 0.13334813971292003LF);
    p = fma(p, z, 0.15384594791762352LF);
    p = fma(p, z, 0.1818181833699257LF);
    p = fma(p, z, 0.2222222222164882LF);
    p = fma(p, z, 0.2857142857142938LF);
    return fma(p, z, 0.4LF);
}

// sin(r) = r + r^3 p(z), for z = r^2 <= 0.625.
float sin_series(float z) {
    float p = 2.7245887e-06;
    p = fma(p, z, -0.00019840055);
    p = fma(p, z, 0.008333332);
    return fma(p, z, -0.16666667);
}
double sin_series(double z) {
    double p = -7.585901341559535e-13LF;
    p = fma(p, z, 1.6058518030197686e-10LF);
    p = fma(p, z, -2.505210614614823e-08LF);
    p = fma(p, z, 2.755731921908908e-06LF);
    p = fma(p, z, -0.0001984126984126474LF);
    p = fma(p, z, 0.008333333333333331LF);
    return fma(p, z, -0.16666666666666666LF);
}

// cos(r) = 1 - z / 2 + z^2 p(z), for z = r^2 <= 0.625.
float cos_series(float z) {
    float p = 2.4544608e-05;
    p = fma(p, z, -0.0013888287);
    return fma(p, z, 0.041666664);
}
double cos_series(double z) {
    double p = -1.1381472741781293e-11LF;
    p = fma(p, z, 2.087613006576344e-09LF);
    p = fma(p, z, -2.7557317193473843e-07LF);
    p = fma(p, z, 2.4801587298613823e-05LF);
    p = fma(p, z, -0.0013888888888887296LF);
    return fma(p, z, 0.041666666666666664LF);
}

// atan(t) = t + t^3 p(z), for z = t^2 <= 0.25.
float atan_series(float z) {
    float p = 0.04225686;
    p = fma(p, z, -0.08235506);
    p = fma(p, z, 0.110068806);
    p = fma(p, z, -0.142798);
    p = fma(p, z, 0.19999875);
    return fma(p, z, -0.33333334);
}
double atan_series(double z) {
    double p = -0.009215792047089858LF;
    p = fma(p, z, 0.025006503566489507LF);
    p = fma(p, z, -0.03806653672057366LF);
    p = fma(p, z, 0.04628024868570153LF);
    p = fma(p, z, -0.05240099507994713LF);
    p = fma(p, z, 0.05879578429582425LF);
    p = fma(p, z, -0.06666435677235948LF);
    p = fma(p, z, 0.07692294712540285LF);
    p = fma(p, z, -0.09090908620322523LF);
    p = fma(p, z, 0.11111111100917376LF);
    p = fma(p, z, -0.14285714285599188LF);
    p = fma(p, z, 0.19999999999999488LF);
    return fma(p, z, -0.3333333333333333LF);
}

#endif
