// Where each of `values` belongs in the sorted `table`; with MEMBERSHIP, whether it is there.
// cast_table and cast_values cast their elements to the dtype that order.glsl compares.

PARAMETER(uint, table_size);
PARAMETER(bool, after_equals);
PARAMETER(bool, inverted);

BITS entry(uint start, uint index) {
    return cast_table(load_table(start + min(index, table_size() - 1u)));
}

bool passes(BITS value, BITS entry) {
    return after_equals() ? !before(value, entry, false) : before(entry, value, false);
}

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    BITS value = cast_values(load_values(at[2]));
    // This ends at the first entry that the value does not pass, or else at the last.
    uint index = 0u;
    for (uint count = table_size(); count > 1u; count -= count / 2u) {
        index += passes(value, entry(at[1], index + count / 2u - 1u)) ? count / 2u : 0u;
    }
    BITS found = entry(at[1], index);
#ifdef MEMBERSHIP
    store_out(at[0], uint(same_value(value, found) != inverted()));
#else
    store_out(at[0], uvec2(index + uint(passes(value, found)), 0));
#endif
}
