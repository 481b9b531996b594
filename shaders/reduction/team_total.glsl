// Combines the totals of a team, pairwise. It needs team.glsl, Total with `combine` and `shuffled`,
// and TEAMS, which is false if there are none.

shared Total posted[TEAMS ? WORKGROUP : 1u];

// The members' numbers differ in the bits from `apart` up to `end`. All get the total.
Total team_total(Total total, uint me, uint apart, uint end) {
#ifdef HAS_SHUFFLE
    for (; by_subgroup() && apart < min(end, gl_SubgroupSize); apart *= 2u) {
        total = combine(total, shuffled(total, apart));
    }
#endif
    for (; apart < end; apart *= 2u) {
        posted[me] = total;
        barrier();
        total = combine(total, posted[me ^ apart]);
        barrier();
    }
    return total;
}
