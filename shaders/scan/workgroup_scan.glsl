// Exclusive scans of a State for each thread, in a fixed order. They need `nothing`, `combine`, and
// with HAS_SHUFFLE `shuffled`. THREADS, a power of two, is the workgroup's size, and `me` is
// local_number(true). A subgroup does STRIPS scans at a time.

#include "reduction/thread_number.glsl"

// Where subgroups go unused, each thread is one.
#ifdef HAS_SHUFFLE
uint lane_count() { return by_subgroup() ? gl_SubgroupSize : 1u; }
#else
uint lane_count() { return 1u; }
#endif

// For each strip, find what the lanes before this one hold, and leave what all do in `totals`.
// subgroupExclusiveAdd would neither compensate, nor promise an order.
void scan_lanes(uint me, inout State totals[STRIPS], out State before[STRIPS]) {
    [[unroll]] for (int k = 0; k < STRIPS; k++) before[k] = nothing();
#ifdef HAS_SHUFFLE
    // Compilers know the subgroups' size, if not their number, so they can unroll this. NVK learns
    // it too late to unroll a loop around it, and would keep the strips in memory.
    if (by_subgroup()) {
        for (uint apart = 1u; apart < gl_SubgroupSize; apart *= 2u) {
            [[unroll]] for (int k = 0; k < STRIPS; k++) {
                State other = shuffled(totals[k], apart), both = combine(other, before[k]);
                before[k] = (me & apart) != 0u ? both : before[k];
                totals[k] = combine(totals[k], other);
            }
        }
    }
#endif
}

// Steps take the two halves in turn, so none overwrites what a slow thread still reads.
shared State run_totals[2u * THREADS];
uint half_in_use = 0u;

// Each step takes one barrier, and joins 16 runs of threads into one. So there is one step for 256
// threads in subgroups of 16 or more, and two without subgroups.
State scan_runs(uint me, uint lanes, inout State total) {
    const uint JOINED = 16u;
    State before = nothing();
    for (uint size = lanes; size < THREADS; size *= JOINED) {
        uint run = me >> findLSB(size), first = half_in_use + (run & ~(JOINED - 1u));
        if ((me & size - 1u) == 0u) run_totals[half_in_use + run] = total;
        half_in_use ^= THREADS;
        barrier();
        State earlier = nothing();
        total = run_totals[first];
        for (uint k = 1u; k < min(JOINED, THREADS / size); k++) {
            earlier = k == run % JOINED ? total : earlier;
            total = combine(total, run_totals[first + k]);
        }
        before = combine(earlier, before);
    }
    return before;
}

// Return what the subgroups before this one hold, and replace its `total` by the workgroup's.
State scan_subgroups(uint me, inout State total) {
#ifdef HAS_SHUFFLE
    if (by_subgroup()) return scan_runs(me, gl_SubgroupSize, total);
#endif
    return scan_runs(me, 1u, total);
}
