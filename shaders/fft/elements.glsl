// How a pass reads and writes the elements of a row. All operands are declared as real, so that one
// shader serves every kind of transform, and a complex element is a chunk of two.

// As `Access` in passes.py, which describes them.
const int COMPLEX = 0, TWIDDLED = 1, REALS = 2, PAIRS = 3, HALF = 4, PACKED_HALF = 5;
CONSTANT(int, LOAD) = 0;
CONSTANT(int, STORE) = 0;
// The three products of Bluestein's algorithm: before, between and after its two transforms.
CONSTANT(bool, CHIRPS) = false;
CONSTANT(bool, FILTERS) = false;
CONSTANT(bool, DECHIRPS) = false;
CONSTANT(bool, SPLIT_ROOTS) = false;

PARAMETER(uint, row_length);  // in complex numbers, and before Bluestein's padding
PARAMETER(uint, source_length);  // later elements are zeros
PARAMETER(uint, target_length);
PARAMETER(uint, source_stride);
PARAMETER(uint, target_stride);
PARAMETER(uint, fine_bits);
// An inverse transform is a forward one that swaps real and imaginary parts, before and after.
PARAMETER(bool, swaps_source);
PARAMETER(bool, swaps_target);
PARAMETER(bool, conjugates_source);
PARAMETER_ARRAY(uint, scale, 2 * REAL_WORDS);  // of the real and of the imaginary parts

#if REAL_WORDS == 1
float from_bits(uint bits) { return uintBitsToFloat(bits); }
uint to_bits(float x) { return floatBitsToUint(x); }
vec2 from_chunk(uvec4 chunk) { return uintBitsToFloat(chunk.xy); }
uvec4 to_chunk(vec2 z) { return uvec4(floatBitsToUint(z), 0, 0); }
#else
double from_bits(uvec2 bits) { return packDouble2x32(bits); }
uvec2 to_bits(double x) { return unpackDouble2x32(x); }
dvec2 from_chunk(uvec4 chunk) { return dvec2(from_bits(chunk.xy), from_bits(chunk.zw)); }
uvec4 to_chunk(dvec2 z) { return uvec4(to_bits(z.x), to_bits(z.y)); }
#endif

// tables.py says what these two hold.
REAL2 twiddle(uint index) { return from_chunk(load_chunk_twiddles(2u * index, 2)); }
REAL2 chirp(uint index) { return from_chunk(load_chunk_chirps(2u * index, 2)); }

// A power of the pass's own root of unity.
REAL2 root(uint power) {
    if (!SPLIT_ROOTS) return twiddle(FIRST_ROOT + power);
    uint fine_count = 1u << fine_bits();
    REAL2 coarse = twiddle(FIRST_ROOT + fine_count + (power >> fine_bits()));
    return coarse + times(coarse, twiddle(FIRST_ROOT + (power & fine_count - 1u)));
}

// In all that follows, `row` is the position of a row's first element.
REAL2 read_complex(uint row, uint n) {
    return from_chunk(load_chunk_source(row + n * source_stride(), 2));
}

REAL2 read_padded(uint row, uint n) {
    REAL2 z = read_complex(row, min(n, source_length() - 1u));
    return n < source_length() ? z : REAL2(0);
}

REAL read_real(uint row, uint n) {
    REAL x = from_bits(load_source(row + min(n, source_length() - 1u) * source_stride()));
    return n < source_length() ? x : REAL(0);
}

REAL2 read_spectrum(uint row, uint k, bool is_real, bool mirrored) {
    REAL2 z = read_padded(row, k);
    REAL imaginary = conjugates_source() != mirrored ? -z.y : z.y;
    return REAL2(z.x, is_real ? REAL(0) : imaginary);
}

REAL2 read_element(uint row, uint n) {
    if (LOAD == REALS) return REAL2(read_real(row, n), 0);
    if (LOAD == PAIRS) return REAL2(read_real(row, 2u * n), read_real(row, 2u * n + 1u));
    uint opposite = row_length() - n;
    if (LOAD == HALF) return read_spectrum(row, min(n, opposite), n == 0u, opposite < n);
    if (LOAD == COMPLEX) return read_padded(row, n);
    REAL2 a = read_spectrum(row, n, n == 0u, false), b = read_spectrum(row, opposite, n == 0u, true);
    return (a + b) + times_i(times(a - b, conjugate(root(n))));
}

// Element `n` of what a first pass transforms.
REAL2 input_at(uint row, uint n) {
    uint inside = CHIRPS ? min(n, row_length() - 1u) : n;
    REAL2 z = read_element(row, inside);
    z = swaps_source() ? z.yx : z;
    if (CHIRPS) z = times(n == inside ? z : REAL2(0), chirp(inside));
    return z;
}

// The conjugate makes the next forward transform an inverse one.
REAL2 filtered(REAL2 z, uint k) { return conjugate(times(z, chirp(row_length() + k))); }

void write_element(uint row, uint k, REAL2 z) {
    if (DECHIRPS) z = times(conjugate(z), chirp(min(k, row_length() - 1u)));
    if (STORE == HALF) z.y = k == 0u ? REAL(0) : z.y;
    z = (swaps_target() ? z.yx : z) * from_chunk(uvec4(scale(0), scale(1), scale(2), scale(3)));
    uint index = STORE == PAIRS ? 2u * k : k, position = row + index * target_stride();
    if ((DECHIRPS || STORE == HALF) && index >= target_length()) return;
    if (STORE == REALS || STORE == PAIRS) store_target(position, to_bits(z.x));
    else store_chunk_target(position, 2, to_chunk(z));
    if (STORE == PAIRS) store_target(position + target_stride(), to_bits(z.y));
}

// From the terms k and -k of the transform of a real row's pairs, write two terms of the row's own.
// The scale has the factor of a half.
void write_unpacked(uint row, uint k, REAL2 a, REAL2 b) {
    REAL2 even = a + conjugate(b), odd = times(REAL2(a.y + b.y, b.x - a.x), root(k));
    write_element(row, k, even + odd);
    write_element(row, row_length() - k, REAL2(even.x - odd.x, odd.y - even.y));
}
