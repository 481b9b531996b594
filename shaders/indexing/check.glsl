// indices = index, counted from the axis's start, or NO_INDEX. The first index found out of range is
// described in `fault`, as checks.py reads it.

PARAMETER(uvec2, axis_length);
PARAMETER(uint, axis_number);
PARAMETER(bool, is_signed);

void report(uvec2 fault, uvec2 index) {
    if (atomicCompSwap(Bytes4(fault).value, 0u, 1u) != 0u) return;
    write4(fault + uvec2(4, 0), axis_number());
    write8(fault + uvec2(8, 0), axis_length());
    write8(fault + uvec2(16, 0), index);
    write8(fault + uvec2(24, 0), uvec2(is_signed(), 0));
}

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 size = axis_length();
#if BYTES_index == 8
    uvec2 index = load_index(at[2]);
#else
    uint bits = load_index(at[2]);
    int value = bitfieldExtract(int(bits), 0, 8 * BYTES_index);
    uvec2 index = is_signed() ? uvec2(value, value >> 31) : uvec2(bits, 0);
#endif
    uvec2 wrapped = is_signed() && is_negative64(index) ? add64(index, size) : index;
    bool in_range = below64(wrapped, size);
    store_indices(at[0], in_range ? wrapped : NO_INDEX);
    if (!in_range) report(address_fault(0u), index);
}
