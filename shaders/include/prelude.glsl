// What every built-in shader starts with: its parameters, its index in the grid, and access.glsl.

#ifdef SUBGROUPS_OF_8  // which are full, and hold the invocations in order
#extension GL_KHR_shader_subgroup_basic : require
#endif
#include "access.glsl"
#include "lines.glsl"

#ifdef NATIVE_FLOAT16
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif

layout(local_size_x_id = 0) in;
// For arrays' lengths. MoltenVK before 1.4.0 gets one wrong that depends on gl_WorkGroupSize.
layout(constant_id = 0) const uint WORKGROUP = 1;
// In a recording that jit replays, the first LINKS pairs of parameters name a cell of a table in
// their top 24 bits, and add the rest to it. The last pair is the table's address.
layout(constant_id = 1) const int PARAMS_AND_LINKS = 1;
const int PARAM_COUNT = PARAMS_AND_LINKS & 0xffff, LINKS = PARAMS_AND_LINKS >> 16;

// Parameters are 32-bit words. They are the push constants where they fit; else those hold the
// address of a block in memory.
layout(push_constant) uniform Push { uint words[32]; } push;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Block { uint words[]; };

uint params[PARAM_COUNT];

// They are read once, before main. A branch at each use costs SwiftShader's compiler many seconds.
bool read_params() {
    if (PARAM_COUNT > 32) {
        Block block = Block(uvec2(push.words[0], push.words[1]));
        [[unroll]] for (int i = 0; i < PARAM_COUNT; i++) params[i] = block.words[i];
    } else {
        [[unroll]] for (int i = 0; i < PARAM_COUNT; i++) params[i] = push.words[i & 31];
    }
    [[unroll]] for (int i = 0; i < 2 * LINKS; i += 2) {
        Block table = Block(uvec2(params[max(PARAM_COUNT - 2, 0)], params[PARAM_COUNT - 1]));
        uint cell = params[i + 1] >> 8, carry;
        params[i] = uaddCarry(table.words[2u * cell], params[i], carry);
        params[i + 1] = table.words[2u * cell + 1u] + carry + bitfieldExtract(int(params[i + 1]), 0, 8);
    }
    return true;
}
bool params_are_read = read_params();

// `i` should be known once loops are unrolled, so that `params` stays in registers.
uint param(int i) { return params[min(i, PARAM_COUNT - 1)]; }

#include "arguments.glsl"

// An axis may have only 65,535 groups, so a long grid is folded into two.
uint group_number() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

// gl_LocalInvocationID.x, for which lavapipe makes an integer division in each lane.
uint local_id() {
#ifdef SUBGROUPS_OF_8
    return gl_SubgroupID * 8u + gl_SubgroupInvocationID;
#else
    return gl_LocalInvocationID.x;
#endif
}

uint invocation_number() { return group_number() * gl_WorkGroupSize.x + local_id(); }
