// One pass of Stockham's FFT: many DFTs of LENGTH elements, which may be whole rows.
//
// A workgroup does BATCH of them, in stages of butterflies. The first stage loads from the source,
// the last stores to the target, and between them the elements stay in place in shared memory, in the
// digit-reversed order of decimation in time. With a single stage, an invocation works alone.

#include "math/precision.glsl"
#define OPERANDS 3  // the starts of the target's and the source's row, and the DFT's number in it
#include "loop.glsl"

CONSTANT(int, STAGES) = 1;  // with none, the pass only unpacks a real transform
CONSTANT(int, RADIX_0) = 1;
CONSTANT(int, RADIX_1) = 1;
CONSTANT(int, RADIX_2) = 1;
CONSTANT(int, RADIX_3) = 1;
CONSTANT(int, RADIX_4) = 1;
CONSTANT(int, HELD) = 1;  // the largest of those
CONSTANT(uint, BATCH) = 1;
CONSTANT(uint, TILE) = 1;  // elements in shared memory
// Neighbours in memory belong to neighbouring DFTs, and so should neighbouring invocations.
CONSTANT(bool, LOADS_ACROSS) = false;
CONSTANT(bool, STORES_ACROSS) = false;

PARAMETER(uint, dft_count);
PARAMETER(uint, dfts_per_row);
PARAMETER(Divisor, row_span);  // the length of the transforms that earlier passes have made

const int SPAN_1 = RADIX_0, SPAN_2 = SPAN_1 * RADIX_1, SPAN_3 = SPAN_2 * RADIX_2;
const int SPAN_4 = SPAN_3 * RADIX_3, LENGTH = SPAN_4 * RADIX_4;
const int FIRST_ROOT = LENGTH + STAGES * HELD;

#include "fft/butterfly.glsl"
#include "fft/elements.glsl"

// Both transforms of Bluestein's algorithm: the stages run forwards, and then transposed.
#define CONVOLVES (FILTERS && DECHIRPS)

struct Dft {
    uint target, source, number, phase;
};

Dft find_dft(uint number) {
    uint at[OPERANDS], phase;
    // lavapipe loads from a uniform address even where no invocation is active.
    find_positions(min(number, dft_count() - 1u), at);
    divide(at[2], row_span(), phase);
    return Dft(at[0], at[1], at[2], phase);
}

REAL2 load(Dft dft, uint j) {
    uint n = dft.number + j * dfts_per_row();
    if (LOAD != TWIDDLED) return input_at(dft.source, n);
    REAL2 z = read_complex(dft.source, n), turned = times(z, root(j * dft.phase));
    return j == 0u ? z : turned;
}

void store(Dft dft, uint j, REAL2 z) {
    uint k = (dft.number - dft.phase) * LENGTH + dft.phase + j * row_span().value;
    write_element(dft.target, k, FILTERS && !DECHIRPS ? filtered(z, k) : z);
}

shared REAL2 tile[TILE];

// Steps of any power of two then meet different banks, and a row needs no room for padding.
uint swizzled(uint index) {
    uint folded = index ^ index >> 8;
    return index ^ (folded >> 4 ^ index >> 8) & 15u;
}

// Where the first stage's `n`-th butterfly has its elements.
uint digits_reversed(uint n) {
    uint n3 = n / RADIX_4, n2 = n3 / RADIX_3, n1 = n2 / RADIX_2;
    return n % RADIX_4 * SPAN_4 + n3 % RADIX_3 * SPAN_3 + n2 % RADIX_2 * SPAN_2 + n1 * SPAN_1;
}

void turn_held(int radix, int span, uint phase) {
    [[unroll]] for (int j = 1; j < radix; j++) held[j] = times(held[j], twiddle(j * span + phase));
}

// Join transforms of `span` elements, `radix` at a time.
void run_stage(int stage, int radix, int span, bool transposed) {
    bool is_last = stage == STAGES - 1 && !transposed, loads = stage == 0 && !transposed;
    bool stores = CONVOLVES ? stage == 0 && transposed : is_last && STORE != PACKED_HALF;
    bool across = loads ? LOADS_ACROSS : stores && STORES_ACROSS;
    uint per_dft = LENGTH / radix, tasks = BATCH * per_dft;
    if (!loads) barrier();
    for (uint done = 0u; done < tasks; done += WORKGROUP) {
        uint task = min(done + local_id(), tasks - 1u);
        uint member = across ? task % BATCH : task / per_dft, n = across ? task / BATCH : task % per_dft;
        uint number = group_number() * BATCH + member, phase = n % span;
        if (done + local_id() < tasks && number < dft_count()) {
            Dft dft = find_dft(number);
            uint first = member * LENGTH + (stage == 0 ? digits_reversed(n) : (n - phase) * radix + phase);
            [[unroll]] for (int j = 0; j < radix; j++) {
                unit_roots[j] = twiddle(LENGTH + stage * HELD + j);
                held[j] = loads ? load(dft, n + j * per_dft) : tile[swizzled(first + j * span)];
            }
            if (stage > 0 && !transposed) turn_held(radix, span, phase);
            butterfly(radix);
            if (stage > 0 && transposed) turn_held(radix, span, phase);
            [[unroll]] for (int j = 0; j < radix; j++) {
                if (CONVOLVES && is_last) held[j] = filtered(held[j], n + j * per_dft);
                if (stores) store(dft, n + j * per_dft, held[j]);
                else tile[swizzled(first + j * span)] = held[j];
            }
        }
    }
}

void unpack_tile() {
    const uint per_dft = LENGTH / 2 + 1;
    barrier();
    for (uint task = local_id(); task < BATCH * per_dft; task += WORKGROUP) {
        uint member = STORES_ACROSS ? task % BATCH : task / per_dft;
        uint k = STORES_ACROSS ? task / BATCH : task % per_dft, number = group_number() * BATCH + member;
        REAL2 a = tile[swizzled(member * LENGTH + k)];
        REAL2 b = tile[swizzled(member * LENGTH + (k == 0u ? 0u : LENGTH - k))];
        if (number < dft_count()) write_unpacked(find_dft(number).target, k, a, b);
    }
}

void unpack_source() {
    Dft dft = find_dft(invocation_number());
    uint k = dft.number, opposite = k == 0u ? 0u : row_length() - k;
    REAL2 a = read_complex(dft.source, k), b = read_complex(dft.source, opposite);
    if (invocation_number() < dft_count()) write_unpacked(dft.target, k, a, b);
}

void main() {
    if (STAGES == 0) {
        unpack_source();
        return;
    }
    run_stage(0, RADIX_0, 1, false);
#ifdef SHARED_TILES
    if (STAGES > 1) run_stage(1, RADIX_1, SPAN_1, false);
    if (STAGES > 2) run_stage(2, RADIX_2, SPAN_2, false);
    if (STAGES > 3) run_stage(3, RADIX_3, SPAN_3, false);
    if (STAGES > 4) run_stage(4, RADIX_4, SPAN_4, false);
    if (CONVOLVES) {
        if (STAGES > 4) run_stage(4, RADIX_4, SPAN_4, true);
        if (STAGES > 3) run_stage(3, RADIX_3, SPAN_3, true);
        if (STAGES > 2) run_stage(2, RADIX_2, SPAN_2, true);
        if (STAGES > 1) run_stage(1, RADIX_1, SPAN_1, true);
        run_stage(0, RADIX_0, 1, true);
    }
    if (STORE == PACKED_HALF) unpack_tile();
#endif
}
