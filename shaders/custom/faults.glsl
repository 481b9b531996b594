// Debug mode's part of vkt.glsl: the first index of an access that is out of range is reported.

uvec2 vkt_fault = uvec2(0, 1);  // an index and a length, in order unless there is a fault
uint vkt_checked;

#define VKT_NOTE(at, length_) if (vkt_fault.x < vkt_fault.y) vkt_fault = uvec2(at, length_)

void vkt_nothing() {}
uint vkt_settle() {
    vkt_fault = uvec2(0, 1);
    return vkt_checked;
}

#define VKT_REPORTED(index) ( \
    vkt_checked = index, \
    vkt_fault.x < vkt_fault.y ? vkt_nothing() : debugPrintfEXT( \
        "IndexError: index %d is out of range for a length of %u", int(vkt_fault.x), vkt_fault.y), \
    vkt_settle())
