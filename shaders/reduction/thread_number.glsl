// Vulkan promises neither that subgroups are full, nor which invocations they hold. So invocations
// are numbered by subgroup where all are full, and else subgroups go unused.
#ifdef HAS_SHUFFLE
bool by_subgroup() {
#ifdef SUBGROUPS_OF_8
    if (WORKGROUP % 8u == 0u) return true;  // then a workgroup of eight is left with no barrier
#endif
    return gl_NumSubgroups * gl_SubgroupSize == gl_WorkGroupSize.x;
}
uint local_number(bool shares_outputs) {
    uint number = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    return shares_outputs && by_subgroup() ? number : local_id();
}
#else
uint local_number(bool shares_outputs) { return local_id(); }
#endif
