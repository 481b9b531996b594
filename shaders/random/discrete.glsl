// Discrete distributions. Their real parameters are pairs, and their results int64.

// Poisson's, the binomial and the hypergeometric distribution are those of the first cell in a table
// of 1, 2 or 4 independent Poisson counts, given its margins. Where that cell exceeds its mean, the
// second and third fall short of theirs by as much, and the fourth exceeds its own. So one sampler
// serves all three. The first mean is the least, and absent cells have infinite ones.

// P(k + 1) / P(k).
precise REAL table_ratio(REAL4 means, int cells, int k) {
    REAL excess = REAL(k) - means.x, ratio = means.x * p_inverse(REAL(k + 1));
    if (cells > 1) ratio *= (means.y - excess) * p_inverse(means.y);
    if (cells > 2) {
        ratio *= (means.z - excess) * p_inverse(means.z) * means.w * p_inverse(means.w + excess + 1);
    }
    return mix(ratio, REAL(0), min(means.y, means.z) - excess < 0.5);
}

// Inversion, for a small mean. It follows the upper tail, so that a tiny mean keeps its digits.
uvec2 draw_small_count(inout SOURCE s, REAL4 means, int cells) {
    precise REAL weight = REAL(1), tail = REAL(0);
    int last = 0, k = 0;
    for (; last < MOST_TRIES; last++) {
        weight *= table_ratio(means, cells, last);
        precise REAL negligible = tail * TWO_TO(-REAL_DIGITS - 4);
        if (weight <= negligible) break;
        tail += weight;
    }
    precise REAL target = draw_uniform(s).x * (1 + tail);
    for (weight = REAL(1); k < last && target < tail; k++) {
        weight *= table_ratio(means, cells, k);
        tail -= weight;
    }
    return uvec2(k, 0);
}

// The logarithm of a Poisson count's probability, plus a constant that makes its peak about
// 1 / (24 mean). It is Stirling's series for the factorial, with the terms that cancel taken out.
precise REAL cell_weight(REAL mean, REAL excess) {
    REAL y = mean + excess + 1, t = (excess + 1) * p_inverse(mean), r = p_inverse(y), z = r * r;
    REAL series = REAL(1.0LF / 360) - z * (REAL(1.0LF / 1260) - z * REAL(1.0LF / 1680));
    REAL exact = mix(REAL(0.0413406959554093LF), REAL(0.08106146679532726LF), y < 1.5);
    series = mix(r * (REAL(1.0LF / 12) - z * series), exact, y < 2.5);
    return -t * (excess + REAL(0.5)) - (y - REAL(0.5)) * p_log1p_minus(t) - series;
}

// Stadlober's ratio of uniforms (1989). Only the distance from the mean is a float.
uvec2 draw_large_count(inout SOURCE s, REAL2 mean, REAL4 means, int cells) {
    precise REAL high = round_down(mean.x), rest = mean.x - high + mean.y;
    precise REAL low = round_down(rest), fraction = rest - low;
    precise REAL variance = REAL(1.03) * p_inverse(  // with room for the hypergeometric's N / (N - 1)
        p_inverse(means.x) + p_inverse(means.y) + p_inverse(means.z) + p_inverse(means.w));
    precise REAL reach = REAL(0.8578) * p_sqrt(variance + REAL(0.5)) + REAL(0.4495);
    REAL offset = REAL(0);
    for (int i = 0; i < MOST_TRIES; i++) {
        REAL2 u = draw_uniform(s), v = draw_uniform(s);
        precise REAL proposal = round_down(fraction + REAL(0.5) + reach * (v.x - v.y) * p_inverse(u.x));
        precise REAL excess = proposal - fraction, weight = cell_weight(means.x, excess);
        if (cells > 1) weight += cell_weight(means.y, -excess);
        if (cells > 2) weight += cell_weight(means.z, -excess) + cell_weight(means.w, excess);
        precise REAL room = min(min(means.x + excess, min(means.y, means.z) - excess), 32 * reach - abs(excess));
        precise REAL margin = weight - REAL(0.02) - 2 * p_log(u.x);  // four peaks add up to less
        if (room > -0.5 && margin >= 0) {
            offset = proposal;
            break;
        }
    }
    return add64(add64(p_count(high), p_count(low)), p_count(offset, reach, draw_block(s).xy));
}

uvec2 draw_count(inout SOURCE s, REAL2 mean, REAL4 means, int cells) {
    if (mean.x < 10) return draw_small_count(s, means, cells);
    return draw_large_count(s, mean, means, cells);
}

uvec2 draw_poisson(inout SOURCE s, REAL2 mean) {
    return draw_count(s, mean, REAL4(mean.x, M_INFINITY, M_INFINITY, M_INFINITY), 1);
}

// `p` is the lesser chance, which is that of failure if `flipped`.
uvec2 draw_binomial(inout SOURCE s, uvec2 n, REAL2 p, bool flipped) {
    REAL2 trials = TYPED(pair)(n), mean = p_product(trials, p);
    precise REAL4 means = REAL4(mean.x, trials.x - mean.x, M_INFINITY, M_INFINITY);
    uvec2 k = draw_count(s, mean, means, 2);
    return mix(k, subtract64(n, k), bvec2(flipped));
}

uvec2 draw_binomial(inout SOURCE s, uvec2 n, REAL2 p) {
    return draw_binomial(s, n, mix(p, p_complement(p), bvec2(p.x > 0.5)), p.x > 0.5);
}

// With odds of `good` to `bad`.
uvec2 draw_binomial(inout SOURCE s, uvec2 n, uvec2 good, uvec2 bad) {
    bool flipped = below64(bad, good);
    REAL2 p = p_quotient(TYPED(pair)(mix(good, bad, bvec2(flipped))), TYPED(pair)(add64(good, bad)));
    return draw_binomial(s, n, p, flipped);
}

// It counts the rarer kind, among those taken or those left, whichever are fewer.
uvec2 draw_hypergeometric(inout SOURCE s, uvec2 good, uvec2 bad, uvec2 taken) {
    uvec2 total = add64(good, bad), left = subtract64(total, taken);
    bvec2 counts_bad = bvec2(below64(bad, good)), counts_left = bvec2(below64(left, taken));
    uvec2 rare = mix(good, bad, counts_bad), few = mix(taken, left, counts_left);
    REAL2 kind = TYPED(pair)(rare), part = TYPED(pair)(few);
    REAL2 mean = p_product(part, p_quotient(kind, TYPED(pair)(total)));
    REAL others = TYPED(pair)(subtract64(total, add64(rare, few))).x;
    precise REAL4 means = REAL4(mean.x, kind.x - mean.x, part.x - mean.x, others + mean.x);
    uvec2 k = draw_count(s, mean, means, 4);
    k = mix(k, subtract64(rare, k), counts_left);
    return mix(k, subtract64(taken, k), counts_bad);
}

uvec2 draw_negative_binomial(inout SOURCE s, REAL n, REAL2 p) {
    precise REAL mean = draw_gamma(s, n, p_complement(p).x * p_inverse(p.x));
    return draw_poisson(s, REAL2(mean, 0));
}

// A noncentral chi-square is twice a gamma variate of this shape.
precise REAL draw_noncentral_shape(inout SOURCE s, REAL df, REAL nonc) {
    REAL mean = nonc * REAL(0.5), counted = min(mean, TWO_TO(62));
    return df * REAL(0.5) + TYPED(pair)(draw_poisson(s, REAL2(counted, 0))).x + (mean - counted);
}

uvec2 draw_geometric(inout SOURCE s, REAL success, REAL failure) {
    precise REAL failures = draw_exponential(s) * p_inverse(-p_log(failure, -success, REAL(0)));
    uvec2 count = p_count(failures, failures, draw_block(s).xy), trials = add64(count, ONE64);
    return mix(trials, count, bvec2(is_negative64(trials)));
}

// Kemp (1981): a geometric variate, whose chance of success is (1 - p)^u.
uvec2 draw_logseries(inout SOURCE s, REAL2 p) {
    precise REAL power = draw_uniform(s).x * p_log(p_complement(p).x, -p.x, REAL(0));
    return draw_geometric(s, p_exp(power), -p_expm1(power));
}

// Devroye's rejection from a Pareto variate (1986). That is cut off at 2^63 as it is drawn, since
// for `a` near 1 nearly all of it lies beyond.
uvec2 draw_zipf(inout SOURCE s, REAL2 a) {
    precise REAL slope = a.x - 1 + a.y, cut = -63 * M_LN2 * slope;
    precise REAL beyond = p_exp(cut), within = -p_expm1(cut), bound = -p_expm1(-M_LN2 * slope), x;
    for (int i = 0; i < MOST_TRIES; i++) {
        REAL2 u = draw_uniform(s);
        x = round_down(p_exp(-p_log(u.y + u.x * beyond, -u.x * within, REAL(0)) * p_inverse(slope)));
        precise REAL height = draw_uniform(s).x * x * -p_expm1(-slope * p_log1p(p_inverse(x)));
        if (height <= bound) break;
    }
    return p_count(x, x, draw_block(s).xy);
}

// Items in the order of these keys are a weighted sample without replacement (Efraimidis and
// Spirakis, 2006). The key is an exponential variate over p, with a wider exponent than a float's,
// and then random bits that break ties.
uvec2 draw_arrival(inout SOURCE s, REAL p) {
    int exponent;
    precise REAL time = draw_exponential(s) * p_inverse(significand(p, exponent));
    return uvec2(draw_block(s).x, top_word(time) - uint(exponent << REAL_SHIFT));
}
