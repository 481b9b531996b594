// The order that sorting and searching use, on the bits of one dtype. NaN comes last in both
// directions, and -0.0 equals 0.0. It uses no float arithmetic, which may flush subnormals.
//
//   BITS           the type of an element's bits
//   PART           uint or uvec2: the same, or half of it if REAL_PART and IMAGINARY_PART are defined
//   SIGN_BIT       a part's sign bit, or zero
//   INFINITY_BITS  defined for floats

#include "int64.glsl"

bool below(uint a, uint b) { return a < b; }
bool below(uvec2 a, uvec2 b) { return below64(a, b); }
uint negated(uint a) { return -a; }
uvec2 negated(uvec2 a) { return negate64(a); }
// `?:` around a call is a branch, and SwiftShader's compile time doubles with each.
PART either(bool first, PART a, PART b) { return first ? a : b; }

// Keys are unsigned numbers in the parts' order. A narrow part's low bits are enough to give it.
#ifdef INFINITY_BITS
bool part_is_nan(PART bits) { return below(INFINITY_BITS, bits & ~SIGN_BIT); }
PART key_of(PART bits, bool descending) {
    PART size = bits & ~SIGN_BIT;
    PART key = either((size != bits) != descending, negated(size), size) + SIGN_BIT;
    return either(part_is_nan(bits), PART(~0u), key);
}
#else
bool part_is_nan(PART bits) { return false; }
PART key_of(PART bits, bool descending) { return bits ^ (descending ? ~SIGN_BIT : SIGN_BIT); }
#endif

#ifdef REAL_PART
bool has_nan(BITS z) { return part_is_nan(z.REAL_PART) || part_is_nan(z.IMAGINARY_PART); }

// By real part and then by imaginary part, within these classes: no NaN, an imaginary NaN, a real
// NaN, both.
bool before(BITS a, BITS b, bool descending) {
    uint a_class = 2u * uint(part_is_nan(a.REAL_PART)) + uint(part_is_nan(a.IMAGINARY_PART));
    uint b_class = 2u * uint(part_is_nan(b.REAL_PART)) + uint(part_is_nan(b.IMAGINARY_PART));
    PART x = key_of(a.REAL_PART, descending), y = key_of(b.REAL_PART, descending);
    PART u = key_of(a.IMAGINARY_PART, descending), v = key_of(b.IMAGINARY_PART, descending);
    bool by_parts = below(x == y ? u : x, x == y ? v : y);
    return a_class == b_class ? by_parts : a_class < b_class;
}
#else
bool has_nan(BITS bits) { return part_is_nan(bits); }
bool before(BITS a, BITS b, bool descending) {
    return below(key_of(a, descending), key_of(b, descending));
}
#endif

// As ==, so a NaN equals nothing.
bool same_value(BITS a, BITS b) {
    return !any(bvec3(before(a, b, false), before(b, a, false), has_nan(a)));
}
