// indices = index, counted from the axis's start, or NO_INDEX.

#include "indexing/bounds.glsl"

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 given = widened(load_index(at[2])), index = in_bounds(given);
    store_indices(at[0], index);
    if (index == NO_INDEX) report(given);
}
