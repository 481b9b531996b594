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
            odd = fma(2 * power < size ? root.yy : -root.yy, differences[j], odd);
        }
        held[first + (k + 1) * step] = even + times_i(odd);
        held[first + (size - 1 - k) * step] = even - times_i(odd);
    }
}

// Decimation in frequency: each block of `block` elements becomes `factor` shorter ones.
void decimate(int radix, int block, int factor) {
    int step = block / factor;
    [[unroll]] for (int n = 0; n < radix / factor; n++) {
        int first = n / step * block + n % step;
        if (factor == 2) dft2(first, step);
        else if (factor == 4) dft4(first, step);
        else dft_odd(first, step, factor, radix);
    }
    if (step == 1) return;
    [[unroll]] for (int k = 0; k < radix; k++) {
        int power = k % block / step * (k % step) * (radix / block);
        if (4 * power == radix) held[k] = -times_i(held[k]);
        else if (power != 0) held[k] = times(held[k], unit_roots[power]);
    }
}

int first_factor(int n) { return n % 4 == 0 ? 4 : n % 2 == 0 ? 2 : n % 3 == 0 ? 3 : n % 5 == 0 ? 5 : n; }

// Three factors are enough for any radix below 49.
void butterfly(int radix) {
    int a = first_factor(radix), b = first_factor(radix / a), c = radix / a / b;
    if (a > 1) decimate(radix, radix, a);
    if (b > 1) decimate(radix, b * c, b);
    if (c > 1) decimate(radix, c, c);
    REAL2 sorted[HELD];
    [[unroll]] for (int k = 0; k < radix; k++) sorted[k] = held[(k % a * b + k / a % b) * c + k / a / b];
    [[unroll]] for (int k = 0; k < radix; k++) held[k] = sorted[k];
}
