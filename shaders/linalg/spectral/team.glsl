// A matrix that a team of invocations changes in place: a workgroup, or if it is small just one.
// The members read the same elements to make their decisions, and so reach the same barriers.

CONSTANT(uint, TEAM) = 1;
PARAMETER(uint, matrix_count);
PARAMETER(uint, order);
PARAMETER(uint, pitch);
PARAMETER(uint, sweep_count);

uint matrix_number() { return TEAM == 1u ? invocation_number() : group_number(); }
int member() { return TEAM == 1u ? 0 : int(local_id()); }

layout(buffer_reference, buffer_reference_align = 4 * REAL_WORDS << IS_COMPLEX)
coherent buffer Element { VALUE value; };

// lavapipe 26 may load where no invocation is active, so the place is clamped.
uvec2 element(int row, int column) {
    uvec3 at = min(uvec3(matrix_number(), row, column), uvec3(matrix_count(), order(), pitch()) - 1u);
    return address_work((at.x * order() + at.y) * pitch() + at.z);
}
VALUE get(int row, int column) { return Element(element(row, column)).value; }
void set(int row, int column, VALUE x) { Element(element(row, column)).value = x; }

void synchronize() {
    if (TEAM > 1u) {
        groupMemoryBarrier();
        barrier();
    }
}
