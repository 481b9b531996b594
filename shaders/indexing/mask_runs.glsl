// For each run of 32 bools: `bits` has a bit for each, and `counts` how many are true.

PARAMETER(uvec2, mask_size);

// A bit for each byte that is not zero.
uint nibble(uint word) {
    uint tops = ((word & 0x7f7f7f7fu) + 0x7f7f7f7fu | word) & 0x80808080u;
    return (tops >> 7) * 0x10204080u >> 28;
}

uint bits_at(uint position) {
    uvec4 chunk = load_chunk_mask(position, 16);
    return nibble(chunk.x) | nibble(chunk.y) << 4 | nibble(chunk.z) << 8 | nibble(chunk.w) << 12;
}

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 left = subtract64(mask_size(), load_first(at[3]));
    int length_ = left.y == 0u ? int(min(left.x, 32u)) : 32;
    // Storage ends on a multiple of 16 bytes, so a chunk that starts inside it is whole.
    uint bits = bits_at(at[2]) | bits_at(at[2] + (length_ > 16 ? 16u : 0u)) << 16;
    bits = bitfieldExtract(bits, 0, length_);
    store_bits(at[0], bits);
    store_counts(at[1], uint(bitCount(bits)));
}
