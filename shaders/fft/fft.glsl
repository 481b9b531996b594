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
// The DFTs lie side by side in runs, and a subgroup of eight reads them as lines.glsl says.
CONSTANT(bool, IN_LINES) = false;

PARAMETER(uint, dft_count);
PARAMETER(uint, dfts_per_row);
PARAMETER(Divisor, row_span);  // the length of the transforms that earlier passes have made
PARAMETER(uint, run_length);
PARAMETER(Divisor, lines_per_run);

const int SPAN_1 = RADIX_0, SPAN_2 = SPAN_1 * RADIX_1, SPAN_3 = SPAN_2 * RADIX_2;
const int SPAN_4 = SPAN_3 * RADIX_3, LENGTH = SPAN_4 * RADIX_4;
const int FIRST_ROOT = LENGTH + STAGES * HELD;

#include "fft/butterfly.glsl"
#include "fft/elements.glsl"

// Both transforms of Bluestein's algorithm: the stages run forwards, and then transposed.
const bool CONVOLVES = FILTERS && DECHIRPS;
const int LAST_STEP = (CONVOLVES ? 2 * STAGES : STAGES) - 1;
const int TILE_STEPS = STORE == PACKED_HALF ? LAST_STEP + 1 : LAST_STEP;  // those that write to it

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

void store(Dft dft, uint j, REAL2 z) {
    uint k = (dft.number - dft.phase) * LENGTH + dft.phase + j * row_span().value;
    write_element(dft.target, k, FILTERS && !CONVOLVES ? filtered(z, k) : z);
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

// A step is a stage, or in a convolution's second half a transposed one. A stage joins transforms of
// `span` elements, `radix` at a time.
struct Step {
    int stage, radix, span;
    bool transposed;
};

Step find_step(int number) {
    int stage = clamp(mix(LAST_STEP - number, number, number < STAGES), 0, 4);
    int radices[] = {RADIX_0, RADIX_1, RADIX_2, RADIX_3, RADIX_4};
    int spans[] = {1, SPAN_1, SPAN_2, SPAN_3, SPAN_4};
    return Step(stage, radices[stage], spans[stage], number >= STAGES);
}

// The `n`-th butterfly of a DFT, whose elements are `span` apart in the tile from `first`.
struct Task {
    uint dft, n, first;
};

#ifdef SUBGROUPS_OF_8
// The first of a subgroup's eight DFTs. A run's last line overlaps the one before, to stay inside.
uint line_start() {
    uint line, run = divide(group_number() * (BATCH / 8u) + gl_SubgroupID, lines_per_run(), line);
    return run * run_length() + min(8u * line, run_length() - 8u);
}
#endif

// Return whether this invocation has a task, after the workgroup has `done` so many.
bool find_task(Step step, uint done, bool across, out Task task) {
    uint per_dft = LENGTH / step.radix, number = min(done + local_id(), BATCH * per_dft - 1u);
    uint member = across ? number % BATCH : number / per_dft;
    uint n = across ? number / BATCH : number % per_dft, phase = n % step.span;
    uint first = step.stage == 0 ? digits_reversed(n) : (n - phase) * step.radix + phase;
    uint dft = group_number() * BATCH + member;
#ifdef SUBGROUPS_OF_8
    if (IN_LINES) dft = line_start() + line_lane();
#endif
    task = Task(dft, n, member * LENGTH + first);
    return done + local_id() == number && dft < dft_count();
}

#define EACH_TASK(step, across) \
    Task task; \
    for (uint done = 0u; done < BATCH * LENGTH / step.radix; done += WORKGROUP) \
        if (find_task(step, done, across, task))
#define EACH_HELD(step) [[unroll]] for (int j = 0; j < step.radix; j++)

void transform_held(Step step, uint n) {
    REAL2 factors[HELD];
    EACH_HELD(step) {
        unit_roots[j] = twiddle(LENGTH + step.stage * HELD + j);
        factors[j] = twiddle(j * step.span + n % step.span);
        if (j > 0 && step.stage > 0 && !step.transposed) held[j] = times(held[j], factors[j]);
    }
    butterfly(step.radix);
    bool is_midway = CONVOLVES && step.stage == STAGES - 1 && !step.transposed;
    EACH_HELD(step) {
        if (j > 0 && step.stage > 0 && step.transposed) held[j] = times(held[j], factors[j]);
        if (is_midway) held[j] = filtered(held[j], n + j * (LENGTH / step.radix));
    }
}

void read_tile(Step step, Task task) {
    EACH_HELD(step) held[j] = tile[swizzled(task.first + j * step.span)];
}

void write_tile(Step step, Task task) {
    EACH_HELD(step) tile[swizzled(task.first + j * step.span)] = held[j];
}

void read_source(Step step, Task task) {
    Dft dft = find_dft(task.dft);
    uint per_dft = LENGTH / step.radix;
    EACH_HELD(step) {
        uint n = dft.number + (task.n + j * per_dft) * dfts_per_row();
        held[j] = LOAD == TWIDDLED ? read_complex(dft.source, n) : input_at(dft.source, n);
    }
#ifdef SUBGROUPS_OF_8
    if (IN_LINES) {  // which leaves those loads unused
        Dft lead = find_dft(min(line_start(), dft_count() - 8u));
        EACH_HELD(step) held[j] = input_in_line(lead.source, lead.number + j * dfts_per_row());
    }
#endif
    if (LOAD != TWIDDLED) return;
    // Most twiddle factors are products of two, since these loads are scattered.
    REAL2 coarse, fine[4];
    EACH_HELD(step) {
        if (j % 4 == 0) coarse = root((task.n + j * per_dft) * dft.phase);
        else if (j < 4) fine[j] = root(j * per_dft * dft.phase);
        bool is_one = j < 4 && task.n == 0u;
        if (j % 4 == 0) held[j] = choose(is_one, held[j], times(held[j], coarse));
        else held[j] = times(held[j], choose(is_one, fine[j % 4], times(coarse, fine[j % 4])));
    }
}

void write_target(Step step, Task task) {
    Dft dft = find_dft(task.dft);
    EACH_HELD(step) store(dft, task.n + j * (LENGTH / step.radix), held[j]);
}

// These three are apart because drivers inline every call before they drop the unused ones.
void first_step(Step step) {
    EACH_TASK(step, LOADS_ACROSS) {
        read_source(step, task);
        transform_held(step, task.n);
        if (TILE_STEPS == 0) write_target(step, task);
        else write_tile(step, task);
    }
}

void inner_step(Step step) {
    barrier();
    EACH_TASK(step, false) {
        read_tile(step, task);
        transform_held(step, task.n);
        write_tile(step, task);
    }
}

void last_step(Step step) {
    barrier();
    EACH_TASK(step, STORES_ACROSS) {
        read_tile(step, task);
        transform_held(step, task.n);
        write_target(step, task);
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
    first_step(find_step(0));
#ifdef SHARED_TILES
    if (TILE_STEPS > 1) inner_step(find_step(1));
    if (TILE_STEPS > 2) inner_step(find_step(2));
    if (TILE_STEPS > 3) inner_step(find_step(3));
    if (TILE_STEPS > 4) inner_step(find_step(4));
    if (TILE_STEPS > 5) inner_step(find_step(5));
    if (TILE_STEPS > 6) inner_step(find_step(6));
    if (STORE == PACKED_HALF) unpack_tile();
    else if (TILE_STEPS > 0) last_step(find_step(LAST_STEP));
#endif
}
