// The circular functions, for every finite argument, and their inverses.

// Both reductions give the pair r with x = r + quadrant pi / 2 (mod 2 pi) and |r| <= 0.79.

// Cody and Waite's. Pi / 2 is rounded to 11 or 27 more bits in each of four pieces, whose multiples
// are exact while x is under 12,800 or 10^8. The fifth is the rest.
REAL2 reduce_moderate_angle(REAL x, out uint quadrant) {
#if REAL_WORDS == 1
    const float pieces[] = {
        1.5703125, 0.0004839897155761719, -1.6298145055770874e-07, 6.082245818106458e-11,
        -5.1453116002649896e-14
    };
#else
    const double pieces[] = {
        1.570796325802803LF, 9.92093629470503e-10LF, -4.97899623147991e-17LF,
        -1.9034889470454776e-25LF, -1.4973849048591698e-33LF
    };
#endif
    int turns;
    REAL steps = nearest(x * (1 / M_HALF_PI), turns);
    quadrant = uint(turns);
    precise REAL exact = (x - steps * pieces[0]) - steps * pieces[1];
    REAL2 third = ordered_sum(exact, -steps * pieces[2]);
    REAL2 fourth = ordered_sum(third.x, -steps * pieces[3]);
    precise REAL rest = (third.y + fourth.y) - steps * pieces[4];
    return ordered_sum(fourth.x, rest);
}

// Payne and Hanek's: x times those bits of 2 / pi that matter modulo 4, in integers.
REAL2 reduce_huge_angle(REAL x, out uint quadrant) {
    // floor(2^1152 * 2 / pi), after two words of zeros.
    const uint two_over_pi[] = {
        0x00000000u, 0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u,
        0x3c439041u, 0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu,
        0xfe1deb1cu, 0xb129a73eu, 0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u,
        0x835339f4u, 0x9c845f8bu, 0xbdf9283bu, 0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu,
        0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du, 0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u,
        0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u
    };
    const int count = 3 * REAL_WORDS;
    int exponent;
    REAL m = significand(x, exponent);
#if REAL_WORDS == 1
    uvec2 digits = uvec2(floatBitsToUint(m) << 8 | 1u << 31, 0);
#else
    uvec2 bits = unpackDouble2x32(m);
    uvec2 digits = uvec2(bits.x << 11, bits.y << 11 | bits.x >> 21 | 1u << 31);
#endif

    // The table is read by selects, since a variable index would put it in slow memory. All these
    // arrays start with their least significant word.
    int start = exponent + 63 - 32 * REAL_WORDS, shift = start & 31;
    uint window[count + 1], product[count];
    [[unroll]] for (int i = 0; i <= count; i++) {
        window[i] = 0u;
        [[unroll]] for (int first = 0; first <= (REAL_BIAS + 63) / 32 - REAL_WORDS; first++) {
            window[i] = mix(window[i], two_over_pi[first + count - i], first == start >> 5);
        }
    }
    [[unroll]] for (int i = 0; i < count; i++) {
        window[i] = window[i + 1] << shift | window[i] >> 1 >> 31 - shift;
        product[i] = 0u;
    }
    [[unroll]] for (int j = 0; j < REAL_WORDS; j++) {
        uint carry = 0u, high, low, first_carry, second_carry;
        [[unroll]] for (int i = 0; i < count; i++) {
            if (i < j) continue;  // lavapipe 22.3 would not unroll a loop that starts at j
            umulExtended(digits[j], window[max(i - j, 0)], high, low);
            product[i] = uaddCarry(uaddCarry(low, carry, first_carry), product[i], second_carry);
            carry = high + first_carry + second_carry;
        }
    }

    // Two bits count quadrants. The rest, as a signed fraction, is summed 16 bits at a time.
    quadrant = product[count - 1] + (1u << 29) >> 30;
    int leading = int(product[count - 1] - (quadrant << 30)) >> 16;
    precise REAL2 fraction = REAL2(REAL(leading) * TWO_TO(-14), 0);
    [[unroll]] for (int i = 1; i < 4 * REAL_WORDS; i++) {
        int part = int(product[count - 1 - i / 2] >> (i % 2 == 0 ? 16 : 0) & 0xffffu);
        REAL2 sum = ordered_sum(fraction.x, REAL(part) * TWO_TO(-14 - 16 * i));
        fraction = REAL2(sum.x, sum.y + fraction.y);
    }
    REAL2 r = unrounded_product(fraction.x, M_HALF_PI_HIGH);
    return ordered_sum(r.x, r.y + fraction.x * M_HALF_PI_LOW + fraction.y * M_HALF_PI);
}

// (cos x, sin x).
REAL2 cos_sin(REAL x) {
    uint quadrant;
    REAL size = abs(x);
    REAL2 r = reduce_moderate_angle(size, quadrant);
    [[dont_flatten]] if (size > (REAL_WORDS == 1 ? 12800 : 1e8)) {
        r = reduce_huge_angle(size, quadrant);
    }
    REAL z = r.x * r.x;
    precise REAL sine = r.x + (r.x * z * sin_series(z) + r.y * (1 - 0.5 * z));
    REAL cosine = plus_pair(REAL(1), REAL2(-0.5 * z, z * z * cos_series(z) - r.x * r.y));
    bool swap = (quadrant & 1u) != 0u;
    REAL2 result = REAL2(
        negated_if((quadrant + 1u & 2u) != 0u, mix(cosine, sine, swap)),
        unless_tiny(x, negated_if(((quadrant & 2u) != 0u) != sign_bit(x), mix(sine, cosine, swap)))
    );
    return mix(result, REAL2(M_NAN), bvec2(top_word(unsigned_of(x)) >= top_word(M_INFINITY)));
}

REAL m_cos(REAL x) { return cos_sin(x).x; }
REAL m_sin(REAL x) { return cos_sin(x).y; }

REAL m_tan(REAL x) {
    REAL2 point = cos_sin(x);
    return unless_tiny(x, refined_quotient(point.y, REAL2(point.x, 0)));
}

// The angle of (x, y), for y >= 0 and moderate sizes: a multiple of pi / 4, plus or minus the
// arctangent of at most 1/2.
REAL upper_angle(REAL y, REAL x) {
    REAL low = min(abs(x), y), high = max(abs(x), y);
    bool diagonal = 2 * low > high, steep = y > abs(x), left = sign_bit(x);
    REAL t = refined_quotient(
        mix(low, low - high, diagonal), ordered_sum(high, mix(REAL(0), low, diagonal))
    );
    t = negated_if(steep != left, t);
    REAL quadrants = diagonal ? 0.5 : REAL(steep), z = t * t;
    quadrants = mix(quadrants, 2 - quadrants, left);
    precise REAL rest = t * z * atan_series(z) + quadrants * M_HALF_PI_LOW;
    return plus_pair(quadrants * M_HALF_PI_HIGH, REAL2(t, rest));
}

REAL m_atan2(REAL y, REAL x) {
    int exponent;
    REAL2 v = abs(normalized(REAL2(x, y), exponent));
    bvec2 infinite = bvec2(is_inf(x), is_inf(y));
    v = mix(v, REAL2(infinite), bvec2(any(infinite)));
    v.x = mix(v.x, REAL(1), is_zero_bits(y));
    REAL result = copy_sign(upper_angle(v.y, copy_sign(v.x, x)), y);
    return mix(result, M_NAN, any(bvec2(is_nan(x), is_nan(y))));
}

REAL m_atan(REAL x) {
    return unless_tiny(x, copy_sign(upper_angle(min(abs(x), M_HUGE), REAL(1)), x));
}

// sqrt(1 - x^2).
REAL other_leg(REAL x) {
    REAL2 square = unrounded_product(x, x);
    return m_sqrt(plus_pair(REAL(1), -square));
}

REAL m_asin(REAL x) {
    REAL result = copy_sign(upper_angle(abs(x), other_leg(x)), x);
    return unless_tiny(x, mix(result, M_NAN, abs(x) > 1));
}

REAL m_acos(REAL x) {
    return mix(upper_angle(other_leg(x), x), M_NAN, any(bvec2(abs(x) > 1, is_nan(x))));
}

// NumPy's factors, which are quotients with a rounded pi.
REAL m_deg2rad(REAL x) { return x * REAL(0.017453292519943295LF); }
REAL m_rad2deg(REAL x) {
    const REAL factor = REAL(REAL_WORDS == 1 ? 57.2957763671875LF : 57.29577951308232LF);
    int exponent;  // a subnormal angle may give a normal one
    precise REAL scaled = normalized(x, exponent) * factor;
    return times_two_to(scaled, exponent);
}
