// out = the elements of `table` that are `index` units further on; 0 for NO_INDEX.
// With CHECKS_BOUNDS, `index` is the user's own, of any integer dtype.

// Neighbours that share an index, and move as one access.
CONSTANT(int, CHUNK) = 1;
// Or neighbours with an index each, whose loads are in flight together and which one access stores.
CONSTANT(int, RUN) = 1;
PARAMETER(uvec2, unit);  // the positions that an index of 1 stands for

#ifdef CHECKS_BOUNDS
#include "indexing/bounds.glsl"

uvec2 culprit = ZERO64;
bool has_fault = false;

// The report waits until the end, so that no branch comes between the loads.
uvec2 resolved(uvec2 given) {
    uvec2 index = in_bounds(given);
    bool outside = index == NO_INDEX;
    culprit = mix(given, culprit, bvec2(has_fault));
    has_fault = has_fault || outside;
    return index;
}
#define RESOLVED(bits) resolved(widened(bits))
#else
#define RESOLVED(bits) bits
#endif

uvec2 offset_of(uvec2 index) {
    return multiply64(mix(index, ZERO64, bvec2(index == NO_INDEX)), unit());
}

#if IS_TEXTURE_table
#define LOAD_AT(start, index) load_table(start + offset_of(index).x)
#else
#define SOURCE(start, index) Unwritten(far(address_table(start), offset_of(index), BYTES_table))
#define LOAD_AT(start, index) JOIN(read, BYTES_table)(SOURCE(start, index))
#endif

void gather_run(uint to, uint start, uint first) {
    const int LOADED = RUN * BYTES_index > 16 ? 16 / BYTES_index : RUN;  // indices, in one access
    uvec4 indices, chunk = uvec4(0);
    [[unroll]] for (int k = 0; k < RUN; k++) {
        if (k % LOADED == 0) indices = load_chunk_index(first + k, LOADED);
        uvec2 index = RESOLVED(extract_index(indices, k % LOADED));
        insert_out(chunk, k, LOAD_AT(start, index) * uint(index != NO_INDEX));
    }
    store_chunk_out(to, RUN, chunk);
}

void gather_chunk(uint to, uint start, uvec2 index) {
#if !IS_TEXTURE_table
    if (CHUNK > 1) {
        uvec4 chunk = uvec4(0);
        if (CHUNK * BYTES_table == 4) chunk.x = read4(SOURCE(start, index));
        else if (CHUNK * BYTES_table == 8) chunk.xy = read8(SOURCE(start, index));
        else chunk = read16(SOURCE(start, index));
        store_chunk_out(to, CHUNK, index != NO_INDEX ? chunk : uvec4(0));
        return;
    }
#endif
    store_out(to, LOAD_AT(start, index) * uint(index != NO_INDEX));
}

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uint start = at[OPERANDS - 2], first = at[OPERANDS - 1];
    if (RUN > 1) gather_run(at[0], start, first);
    else gather_chunk(at[0], start, RESOLVED(load_index(first)));
#ifdef CHECKS_BOUNDS
    if (has_fault) report(culprit);
#endif
}
