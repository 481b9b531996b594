// A forward DFT of up to HELD elements in registers. Every argument here is known once the pipeline
// is specialized, so all that is left is straight-line arithmetic.

REAL2 held[HELD];
REAL2 unit_roots[HELD];  // exp(-2 pi i k / radix), which the caller loads

REAL2 times(REAL2 a, REAL2 b) { return fma(a.xx, b, a.yy * REAL2(-b.y, b.x)); }
REAL2 times_i(REAL2 z) { return REAL2(-z.y, z.x); }
REAL2 conjugate(REAL2 z) { return REAL2(z.x, -z.y); }

// These three transform the elements at `first`, `first + step` and so on.
void dft2(int first, int step) {
    REAL2 a = held[first], b = held[first + step];
    held[first] = a + b;
    held[first + step] = a - b;
}

void dft4(int first, int step) {
    REAL2 a = held[first], b = held[first + step];
    REAL2 c = held[first + 2 * step], d = held[first + 3 * step];
    held[first] = (a + c) + (b + d);
    held[first + step] = (a - c) - times_i(b - d);
    held[first + 2 * step] = (a + c) - (b + d);
    held[first + 3 * step] = (a - c) + times_i(b - d);
}

// Opposite elements have conjugate roots, so their sum needs only a cosine and their difference a sine.
void dft_odd(int first, int step, int size, int radix) {
    REAL2 start = held[first], sums[HELD], differences[HELD];
    [[unroll]] for (int j = 0; j < size / 2; j++) {
        REAL2 a = held[first + (j + 1) * step], b = held[first + (size - 1 - j) * step];
        sums[j] = a + b;
        differences[j] = a - b;
        held[first] += sums[j];
    }
    [[unroll]] for (int k = 0; k < size / 2; k++) {
        REAL2 even = start, odd = REAL2(0);
        [[unroll]] for (int j = 0; j < size / 2; j++) {
            int power = (j + 1) * (k + 1) % size;
            REAL2 root = unit_roots[min(power, size - power) * (radix / size)];
            even = fma(root.xx, sums[j], even);
            odd = fma(mix(-root.yy, root.yy, bvec2(2 * power < size)), differences[j], odd);
        }
        held[first + (k + 1) * step] = even + times_i(odd);
        held[first + (size - 1 - k) * step] = even - times_i(odd);
    }
}

// Transform `radix / size` sequences, whose first elements are `apart`.
void dfts(int radix, int size, int apart, int step) {
    [[unroll]] for (int n = 0; n < radix / size; n++) {
        if (size == 2) dft2(n * apart, step);
        else if (size == 4) dft4(n * apart, step);
        else dft_odd(n * apart, step, size, radix);
    }
}

// Cooley and Tukey's step on a matrix: a radix of up to 16 has two factors that those can take.
void butterfly(int radix) {
    int rows = mix(mix(mix(radix, 3, radix % 3 == 0), 2, radix % 2 == 0), 4, radix % 4 == 0);
    int columns = radix / rows;
    dfts(radix, rows, 1, columns);
    [[unroll]] for (int k = 0; k < radix; k++) {
        int power = k / columns * (k % columns);
        REAL2 z = held[k], exact = mix(z, -times_i(z), bvec2(power != 0));
        held[k] = mix(times(z, unit_roots[power]), exact, bvec2(power * (4 * power - radix) == 0));
    }
    dfts(radix, columns, columns, 1);
    REAL2 transposed[HELD];
    [[unroll]] for (int k = 0; k < radix; k++) transposed[k] = held[k % rows * columns + k / rows];
    [[unroll]] for (int k = 0; k < radix; k++) held[k] = transposed[k];
}
