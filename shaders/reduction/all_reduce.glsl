// Combines the totals of the threads that share an output, pairwise: by subgroup shuffles, and then
// through shared memory. It needs thread_number.glsl, Total with `combine` and `shuffled`, and
// SHARES_OUTPUTS, which is false if each output has one thread.

shared Total shared_totals[SHARES_OUTPUTS ? WORKGROUP : 1u];

// The threads' numbers differ in the bits from `apart` up to `end`. All get the total.
Total all_reduce(Total total, uint me, uint apart, uint end) {
#ifdef HAS_SHUFFLE
    if (by_subgroup()) {
        for (; apart < min(end, gl_SubgroupSize); apart *= 2u) {
            total = combine(total, shuffled(total, apart));
        }
    }
#endif
    for (; apart < end; apart *= 2u) {
        shared_totals[me] = total;
        barrier();
        total = combine(total, shared_totals[me ^ apart]);
        barrier();
    }
    return total;
}
