// A team is the invocations that work on one matrix in place: a workgroup, or for many small
// matrices a single invocation. Its members stand in a grid that is ACROSS wide and DOWN high.

CONSTANT(uint, ACROSS) = 1;
CONSTANT(uint, DOWN) = 1;
const uint TEAM = ACROSS * DOWN;
// The terms of a sum that are loaded at a time.
const int DEPTH = 4;

uint me;

// Tell whether the team has a matrix. If it has none, it must return at once.
bool join_team() {
    me = TEAM > 1u ? local_id() : 0u;
    return take_task(TEAM > 1u ? group_number() : invocation_number());
}

// Wait for the other members, and see what they have written.
void meet() {
    if (TEAM > 1u) {
        groupMemoryBarrier();
        barrier();
    }
}

// Defines name(x), which combines all the members' values, and name_down(x), which combines those
// in one column of the grid. Each gives its result to all who took part. They meet, since a member
// may then overwrite an element that the others have loaded, and barrier() orders only shared memory.
#define TEAM_REDUCTION(name, Type, combine) \
    shared Type name##_parts[TEAM]; \
    Type name##_of(Type x, uint first, uint apart, uint count) { \
        if (count > 1u) { \
            name##_parts[me] = x; \
            meet(); \
            x = name##_parts[first]; \
            [[unroll]] for (uint i = 1u; i < count; i++) { \
                x = combine(x, name##_parts[first + i * apart]); \
            } \
            barrier(); \
        } \
        return x; \
    } \
    Type name##_down(Type x) { return name##_of(x, me % ACROSS, ACROSS, DOWN); } \
    Type name(Type x) { return name##_of(name##_down(x), 0u, 1u, ACROSS); }
