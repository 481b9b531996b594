// Whether each element of a sorted vector differs from the one before it.

PARAMETER(bool, nans_are_equal);

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    BITS current = load_current(at[1]), previous = load_previous(at[2]);
    // NaNs come last, so one is followed only by others.
    bool same = same_value(current, previous) || (nans_are_equal() && has_nan(previous));
    store_out(at[0], uint(!same));
}
