// A line is the 64 bytes that a workgroup of eight reads from one address, 8 for each invocation.
// lavapipe 26 makes plain loads of these, where an address for each would be a slow gather.

#ifdef SUBGROUPS_OF_8
#extension GL_KHR_shader_subgroup_shuffle : require
// LLVM knows these numbers, and so merges a line's loads.
uint line_lane() { return gl_SubgroupInvocationID; }
#else
uint line_lane() { return gl_LocalInvocationID.x; }
#endif

#ifdef WIDE_LANES
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Line { uint64_t shares[8]; };

// Return this invocation's share of the `line`-th line from `at`.
uvec2 read_line(uvec2 at, int line) {
    Line source = Line(packUint2x32(at) + uint64_t(64 * line));
    uint64_t mine = source.shares[0];
    [[unroll]] for (int k = 1; k < 8; k++) {
        uint64_t share = source.shares[k];
        mine = line_lane() == k ? share : mine;
    }
    // A zero that LLVM cannot see. Without it, the low words are loaded one by one.
    return unpackUint2x32(mine ^ packUint2x32(uvec2(gl_WorkGroupID.z)));
}
#endif

layout(buffer_reference, buffer_reference_align = 4) readonly buffer LineWords { uint words[]; };

// The same for lines that are aligned only to 4, as every other row of an odd width is.
uvec2 read_line_by_words(uvec2 at, int line) {
    uvec2 mine = uvec2(0);
#if defined(SUBGROUPS_OF_8)
    // Each half of the line is one plain load, whose words are then dealt out in pairs.
    [[unroll]] for (int k = 0; k < 8; k++) {
        uvec2 words = uvec2(LineWords(at).words[16 * line + k], LineWords(at).words[16 * line + 8 + k]);
        mine = k == 0 || line_lane() == k ? words : mine;
    }
    mine ^= gl_WorkGroupID.z;
    uint from = 2u * line_lane() & 7u;
    uvec2 first = subgroupShuffle(mine, from), second = subgroupShuffle(mine, from + 1u);
    return line_lane() < 4u ? uvec2(first.x, second.x) : uvec2(first.y, second.y);
#else
    [[unroll]] for (int k = 0; k < 8; k++) {
        int first = 16 * line + 2 * k;
        uvec2 share = uvec2(LineWords(at).words[first], LineWords(at).words[first + 1]);
        mine = k == 0 || line_lane() == k ? share : mine;
    }
    return mine;
#endif
}

#ifndef WIDE_LANES
#define read_line read_line_by_words
#endif
