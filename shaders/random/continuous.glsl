// Continuous distributions. Those of one line are in vkt/_kernels/random/distributions.py.

// bits / 2^64, with all its digits however small it is, and never 0.
precise REAL TYPED(open_fraction)(uvec2 bits) {
    int zeros = 63 - top_bit64(bits | ONE64);
    return TYPED(fraction)(shift_left64(bits | ONE64, zeros)) * TWO_TO(-zeros);
}

// A uniform u and 1 - u, so that both tails of a distribution reach 2^-64.
REAL2 draw_uniform(inout SOURCE s) {
    uvec2 bits = draw_block(s).xy;
    return REAL2(TYPED(open_fraction)(bits), TYPED(open_fraction)(~bits));
}

REAL draw_normal(inout SOURCE s) { return TYPED(normal)(draw_block(s)); }

REAL draw_exponential(inout SOURCE s) {
    REAL2 u = draw_uniform(s);
    return -p_log(u.x, -u.y, REAL(0));
}

precise REAL draw_laplace(inout SOURCE s) {
    REAL2 u = draw_uniform(s);
    return copy_sign(p_log(2 * min(u.x, u.y)), u.x - u.y);
}

precise REAL draw_logistic(inout SOURCE s) {
    REAL2 u = draw_uniform(s);
    return p_log(u.x * p_inverse(u.y));
}

precise REAL draw_cauchy(inout SOURCE s) {
    REAL2 u = draw_uniform(s);
    return p_sine(u.x - u.y) * p_inverse(p_sine(2 * min(u.x, u.y)));
}

precise REAL draw_triangular(inout SOURCE s, REAL left, REAL mode, REAL right) {
    REAL base = max(right - left, TWO_TO(1 - REAL_BIAS));  // the ends may have rounded to one float
    REAL2 u = draw_uniform(s), shares = REAL2(mode - left, right - mode) * p_inverse(base);
    bool rising = u.x < shares.x;
    REAL reach = base * p_sqrt(mix(u.y * shares.y, u.x * shares.x, rising));
    return clamp(mix(right - reach, left + reach, rising), left, right);
}

// Michael, Schucany and Haas (1976). The two roots are mean / ratio and mean * ratio.
precise REAL draw_wald(inout SOURCE s, REAL mean, REAL scale) {
    REAL z = draw_normal(s), y = z * z * REAL(0.5) * (mean * p_inverse(scale));
    REAL ratio = 1 + y + p_sqrt(y) * p_sqrt(y + 2);
    return mean * mix(p_inverse(ratio), ratio, draw_uniform(s).x * (1 + ratio) < 1);
}

// Best and Fisher (1979), in terms of the half angle's tangent: a cosine would round to 1 for a
// large kappa.
precise REAL draw_vonmises(inout SOURCE s, REAL mu, REAL kappa) {
    REAL least = (1 + p_inverse(p_sqrt(1 + 4 * kappa * kappa) + 2 * kappa)) * REAL(0.5);
    REAL spread = p_sqrt(least * p_inverse(least + 2 * kappa)), tangent;
    for (int i = 0; i < MOST_TRIES; i++) {
        tangent = spread * draw_cauchy(s);
        REAL c = least + 2 * (kappa * tangent * tangent) * p_inverse(1 + tangent * tangent);
        precise REAL margin = p_log1p_minus(c - 1) + draw_exponential(s);
        if (margin >= 0) break;
    }
    const REAL pi = 2 * M_HALF_PI;
    REAL angle = mu + 2 * p_atan(tangent);
    angle -= 2 * pi * round_to_even(angle * REAL(0.15915494309189535LF));
    return mix(clamp(angle, -pi, pi), M_NAN, is_inf(mu));
}

// A gamma variate is x exp(-y) of the result. For a small shape that underflows, so ratios of such
// variates are formed from the parts. The method is Marsaglia and Tsang's (2000).
precise REAL2 draw_gamma_parts(inout SOURCE s, REAL shape) {
    REAL d = shape + REAL(shape < 1) - REAL(1.0LF / 3), c = p_inverse(3 * p_sqrt(d)), t = REAL(0);
    for (int i = 0; i < MOST_TRIES; i++) {
        precise REAL z = draw_normal(s), proposal = c * z;
        // The paper's 1 - v + log v, with the terms that cancel taken out.
        precise REAL gap = 3 * p_log1p_minus(proposal) - proposal * proposal * (3 + proposal);
        precise REAL margin = z * z * REAL(0.5) + d * gap + draw_exponential(s);
        if (proposal > -1 && margin > 0) {
            t = proposal;
            break;
        }
    }
    REAL cube = mix((1 + t) * (1 + t) * (1 + t), 1 + t * (3 + t * (3 + t)), t > -0.25), decay = REAL(0);
    if (shape < 1) decay = draw_exponential(s) * p_inverse(max(shape, TWO_TO(7 - REAL_BIAS)));
    return REAL2(d * cube, decay);
}

precise REAL draw_gamma(inout SOURCE s, REAL shape, REAL scale) {
    REAL2 parts = draw_gamma_parts(s, shape);
    return parts.x * scale * p_exp(-parts.y);
}

precise REAL draw_beta(inout SOURCE s, REAL a, REAL b) {
    REAL2 x = draw_gamma_parts(s, a), y = draw_gamma_parts(s, b);
    REAL damping = p_exp(-abs(x.y - y.y));
    REAL damped = p_flushed(mix(y.x, x.x, x.y > y.y) * damping);
    REAL first = mix(x.x, damped, x.y > y.y), second = mix(damped, y.x, x.y > y.y);
    REAL lesser = min(first, second) * p_inverse(first + second);
    return mix(1 - lesser, lesser, first < second);
}

// The numerator has `shape`, which is half of `dfnum` in the central distribution.
precise REAL draw_f(inout SOURCE s, REAL shape, REAL dfnum, REAL dfden) {
    REAL2 x = draw_gamma_parts(s, shape), y = draw_gamma_parts(s, dfden * REAL(0.5));
    return x.x * p_inverse(dfnum) * (dfden * p_inverse(y.x)) * p_exp(y.y - x.y);
}

precise REAL draw_t(inout SOURCE s, REAL df) {
    REAL2 parts = draw_gamma_parts(s, df * REAL(0.5));
    REAL stretch = p_sqrt(df * REAL(0.5) * p_inverse(parts.x)) * p_exp(parts.y * REAL(0.5));
    return draw_normal(s) * mix(stretch, REAL(1), df > TWO_TO(2 * REAL_DIGITS));
}
