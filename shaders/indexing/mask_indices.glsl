// out = the flat indices of the set bits of `bits`, whose running count is `ends`.

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uint bits = load_bits(at[1]);
    uvec2 first = load_first(at[3]);
    uvec2 to = far(address_out(0u), subtract64(load_ends(at[2]), uvec2(bitCount(bits), 0)), 8);
    for (; bits != 0u; bits &= bits - 1u) {
        write8(to, first | uvec2(findLSB(bits), 0));
        to = add64(to, uvec2(8, 0));
    }
}
