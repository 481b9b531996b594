// How a pass reads and writes the elements of a row. All operands are declared as real, so that one
// shader serves every kind of transform, and a complex element takes two positions.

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
#define READ_COMPLEX(name, position) uintBitsToFloat(read8(Unwritten(address_##name(position))))
void write_complex(uint position, vec2 z) { write8(address_target(position), floatBitsToUint(z)); }
#else
double from_bits(uvec2 bits) { return packDouble2x32(bits); }
uvec2 to_bits(double x) { return unpackDouble2x32(x); }
dvec2 from_chunk(uvec4 chunk) { return dvec2(from_bits(chunk.xy), from_bits(chunk.zw)); }
#define READ_COMPLEX(name, position) from_chunk(read16(Unwritten(address_##name(position))))
void write_complex(uint position, dvec2 z) {
    write16(address_target(position), uvec4(to_bits(z.x), to_bits(z.y)));
}
#endif

// tables.py says what these two hold.
REAL2 twiddle(uint index) { return READ_COMPLEX(twiddles, 2u * index); }
REAL2 chirp(uint index) { return READ_COMPLEX(chirps, 2u * index); }

// A power of the pass's own root of unity.
REAL2 root(uint power) {
    if (!SPLIT_ROOTS) return twiddle(FIRST_ROOT + power);
    uint fine_count = 1u << fine_bits();
    REAL2 coarse = twiddle(FIRST_ROOT + fine_count + (power >> fine_bits()));
    return coarse + times(coarse, twiddle(FIRST_ROOT + (power & fine_count - 1u)));
}

// `?:` would often be a branch, and each one slows SwiftShader's compiler.
REAL2 choose(bool condition, REAL2 a, REAL2 b) { return mix(b, a, bvec2(condition)); }

// In all that follows, `row` is the position of a row's first element.
REAL2 read_complex(uint row, uint n) {
    return READ_COMPLEX(source, row + n * source_stride());
}

REAL2 read_padded(uint row, uint n) {
    REAL2 z = read_complex(row, min(n, source_length() - 1u));
    return choose(n < source_length(), z, REAL2(0));
}

REAL read_real(uint row, uint n) {
    REAL x = from_bits(load_source(row + min(n, source_length() - 1u) * source_stride()));
    return mix(REAL(0), x, n < source_length());
}

REAL2 read_spectrum(uint row, uint k, bool is_real, bool mirrored) {
    REAL2 z = read_padded(row, k);
    return choose(is_real, REAL2(z.x, 0), choose(conjugates_source() != mirrored, conjugate(z), z));
}

REAL2 read_element(uint row, uint n) {
    REAL2 z;
    if (LOAD == COMPLEX) {
        z = read_padded(row, n);
    } else if (LOAD == REALS || LOAD == PAIRS) {
        z = REAL2(read_real(row, LOAD == PAIRS ? 2u * n : n), 0);
        if (LOAD == PAIRS) z.y = read_real(row, 2u * n + 1u);
    } else {
        uint opposite = row_length() - n;
        bool mirrored = LOAD == HALF && opposite < n;
        z = read_spectrum(row, mirrored ? opposite : n, n == 0u, mirrored);
        if (LOAD == PACKED_HALF) {
            REAL2 other = read_spectrum(row, opposite, n == 0u, true);
            z = (z + other) + times_i(times(z - other, conjugate(root(n))));
        }
    }
    return z;
}

// Element `n` of what a first pass transforms.
REAL2 input_at(uint row, uint n) {
    uint inside = CHIRPS ? min(n, row_length() - 1u) : n;
    REAL2 z = read_element(row, inside);
    z = choose(swaps_source(), z.yx, z);
    if (CHIRPS) z = times(choose(n == inside, z, REAL2(0)), chirp(inside));
    return z;
}

// The same for complex64 with no padding, where `n` is the element of a subgroup's first invocation.
REAL2 input_in_line(uint row, uint n) {
    REAL2 z = from_chunk(read_line(address_source(row + n * source_stride()), 0).xyxy);
    return LOAD == TWIDDLED ? z : choose(swaps_source(), z.yx, z);
}

// The conjugate makes the next forward transform an inverse one.
REAL2 filtered(REAL2 z, uint k) { return conjugate(times(z, chirp(row_length() + k))); }

REAL2 scaled(REAL2 z) { return z * from_chunk(uvec4(scale(0), scale(1), scale(2), scale(3))); }

void write_element(uint row, uint k, REAL2 z) {
    if (DECHIRPS) z = times(conjugate(z), chirp(min(k, row_length() - 1u)));
    if (STORE == HALF) z = choose(k == 0u, REAL2(z.x, 0), z);
    z = scaled(choose(swaps_target(), z.yx, z));
    uint index = STORE == PAIRS ? 2u * k : k, position = row + index * target_stride();
    if ((DECHIRPS || STORE == HALF) && index >= target_length()) return;
    if (STORE == REALS || STORE == PAIRS) store_target(position, to_bits(z.x));
    else write_complex(position, z);
    if (STORE == PAIRS) store_target(position + target_stride(), to_bits(z.y));
}

// From the terms k and -k of the transform of a real row's pairs, write two terms of the row's own.
// The scale has the factor of a half.
void write_unpacked(uint row, uint k, REAL2 a, REAL2 b) {
    REAL2 even = a + conjugate(b), odd = times(REAL2(a.y + b.y, b.x - a.x), root(k));
    REAL2 low = even + odd, high = REAL2(even.x - odd.x, odd.y - even.y);
    write_complex(row + k * target_stride(), scaled(low));
    write_complex(row + (row_length() - k) * target_stride(), scaled(high));
}
