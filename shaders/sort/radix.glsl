// What both steps of a radix sort's pass share. A workgroup takes a block of `span` neighbours in
// one row. Each row has a table with an entry for each digit, and within that for each block.

const uint DIGITS = 256u;

PARAMETER(uint, first_task);
PARAMETER(uint, last_task);
PARAMETER(uint, row_length);
PARAMETER(uint, span);
PARAMETER(Divisor, tasks_per_row);
PARAMETER(uint, lowest_bit);  // of this pass's digit
PARAMETER(bool, is_descending);

uint digit_in(uint key) { return bitfieldExtract(key, int(lowest_bit() % 32u), 8); }
uint digit_in(uvec2 key) { return digit_in(mix(key.y, key.x, lowest_bit() < 32u)); }
uint digit_of(BITS bits) { return digit_in(key_of(bits, is_descending())); }

struct Task {
    uint row, block;
    uint row_start;   // a position
    uint first, end;  // the block's indices in its row
};

// Return false for a workgroup that only fills the grid.
bool find_task(out Task task) {
    uint number = first_task() + group_number();
    task.row = divide(min(number, last_task()), tasks_per_row(), task.block);
    task.row_start = task.row * row_length();
    task.first = task.block * span();
    task.end = min(task.first + span(), row_length());
    return number <= last_task();
}

uint entry_of(Task task, uint digit) {
    return (task.row * DIGITS + digit) * tasks_per_row().value + task.block;
}
