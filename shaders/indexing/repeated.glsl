// out = the run that each number is in, where `ends` is the running sum of the runs' lengths.

PARAMETER(uint, run_count);

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 number = load_number(at[2]);
    uint low = 0u, high = run_count() - 1u;
    while (low < high) {
        uint middle = low + (high - low) / 2u;
        uvec2 end = read8(Unwritten(far(address_ends(0u), uvec2(middle, 0), 8)));
        bool within = below64(number, end);
        high = within ? middle : high;
        low = within ? low : middle + 1u;
    }
    store_out(at[0], uvec2(low, 0));
}
