// Checks the elements of the operand `index` against an axis. The first one found out of range is
// described in `fault`, as checks.py reads it.

PARAMETER(uvec2, axis_length);
PARAMETER(uint, axis_number);
PARAMETER(bool, is_signed);

uvec2 widened(uvec2 bits) { return bits; }
#if BYTES_index < 8
uvec2 widened(uint bits) {
    int value = bitfieldExtract(int(bits), 0, 8 * BYTES_index);
    return mix(uvec2(bits, 0), uvec2(value, value >> 31), bvec2(is_signed()));
}
#endif

// The index counted from the axis's start, or NO_INDEX.
uvec2 in_bounds(uvec2 index) {
    uvec2 wrap = is_signed() ? axis_length() : ZERO64;
    uvec2 wrapped = add64(index, wrap & uint(int(index.y) >> 31));
    return mix(NO_INDEX, wrapped, bvec2(below64(wrapped, axis_length())));
}

void report(uvec2 index) {
    uvec2 fault = address_fault(0u);
    if (atomicCompSwap(Bytes4(fault).value, 0u, 1u) != 0u) return;
    write4(fault + uvec2(4, 0), axis_number());
    write8(fault + uvec2(8, 0), axis_length());
    write8(fault + uvec2(16, 0), index);
    write8(fault + uvec2(24, 0), uvec2(is_signed(), 0));
}
