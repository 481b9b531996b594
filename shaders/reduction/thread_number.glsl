// Vulkan promises neither that subgroups are full, nor which invocations they hold. So invocations
// are numbered by subgroup where all are full, and else subgroups go unused.
#ifdef HAS_SHUFFLE
bool by_subgroup() {
#ifdef LINE_IS_SUBGROUP
    if (WORKGROUP == 8u) return true;  // so that no barrier is left, which makes a CPU's shader a coroutine
#endif
    return gl_NumSubgroups * gl_SubgroupSize == gl_WorkGroupSize.x;
}
uint local_number(bool shares_outputs) {
    uint number = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    return shares_outputs && by_subgroup() ? number : gl_LocalInvocationID.x;
}
#else
uint local_number(bool shares_outputs) { return gl_LocalInvocationID.x; }
#endif
