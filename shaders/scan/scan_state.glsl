// What a scan carries along a row. VALUE is the type to compute in, OPERATE(a, b) the operation and
// IDENTITY its neutral value. Floats have a second part, chosen by COMPENSATED or SCALED.

#if defined(COMPENSATED) || defined(SCALED)
#define STATE_PARTS 2
#else
#define STATE_PARTS 1
#endif

struct State {
    VALUE value;
    VALUE extra;
};

State nothing() { return State(IDENTITY, VALUE(0)); }

#if defined(COMPENSATED)

// The sum is value + extra, where `extra` gathers the rounding errors of `value`.

State state_of(VALUE value) { return State(value, VALUE(0)); }
VALUE value_of(State state) { return corrected(state.value, state.extra); }

State combine(State a, State b) {
    precise VALUE sum = a.value + b.value, from_b = sum - a.value;
    precise VALUE error = (a.value - (sum - from_b)) + (b.value - from_b) + (a.extra + b.extra);
    return State(sum, error);
}

#elif defined(SCALED)

// The product is value * 2^extra. Else a segment's own product could overflow where no prefix of
// the row does, and turn the zeros that follow a zero into NaN.

int exponent_of(float x) { return int(bitfieldExtract(floatBitsToUint(x), 23, 8)) - 127; }
int exponent_of(double x) { return int(bitfieldExtract(unpackDouble2x32(x).y, 20, 11)) - 1023; }
int exponent_of(COMPLEX z) { return max(exponent_of(z.x), exponent_of(z.y)); }

// It takes three factors to span the range, and GLSL's ldexp is undefined past it.
VALUE scaled(VALUE value, int exponent) {
    exponent = clamp(exponent, 3 - 3 * BIAS, 3 * BIAS - 3);
    int third = exponent / 3, rest = exponent - 2 * third;
    REAL factor = ldexp(REAL(1), third), last = ldexp(REAL(1), clamp(rest, 1 - BIAS, BIAS));
    precise VALUE result = value * factor * factor * last;
    return result;
}

State state_of(VALUE value) {
    int exponent = exponent_of(value);
    exponent = abs(exponent) > BIAS / 4 && exponent <= BIAS ? exponent : 0;
    return State(scaled(value, -exponent), VALUE(exponent));
}

VALUE value_of(State state) { return scaled(state.value, int(clamp(REAL(state.extra), -1e4, 1e4))); }

State combine(State a, State b) {
    // A complex 1 is not neutral beside an infinity.
    VALUE product = a.value == IDENTITY ? b.value : OPERATE(a.value, b.value);
    State result = state_of(b.value == IDENTITY ? a.value : product);
    result.extra += a.extra + b.extra;
    return result;
}

#else

State state_of(VALUE value) { return State(value, VALUE(0)); }
VALUE value_of(State state) { return state.value; }
State combine(State a, State b) { return state_of(OPERATE(a.value, b.value)); }

#endif
