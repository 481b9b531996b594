// ROW_THREADS invocations share each row. They go along it once for each reduction, and once more
// to store. The loop is over the rows' starts.

CONSTANT(uint, ROW_THREADS) = 1;
// An invocation takes WIDTH neighbours in one access, and DEPTH of those in one step.
CONSTANT(int, WIDTH) = 1;
CONSTANT(int, DEPTH) = 1;
// Each row has a workgroup of eight, which uses read_line. Rows are a whole number of steps.
CONSTANT(bool, LINES) = false;
// A row is one step, so it is loaded once and stays in registers. With no loop between the passes,
// the compiler also keeps what an earlier one computed, such as a softmax's exponentials.
CONSTANT(bool, RESIDENT) = false;
// That step reaches past the row's end.
CONSTANT(bool, RAGGED) = false;

PARAMETER(uint, row_count);
PARAMETER(uint, vector_count);
PARAMETER_ARRAY(uint, row_stride, OPERANDS);
#include "loop.glsl"

uint me, thread_id, origins[OPERANDS];
bool has_work;  // the others must still reach the barriers

void find_row() {
    me = local_number(ROW_THREADS > 1u);
    thread_id = LINES ? line_lane() : me % ROW_THREADS;
    uint row = group_number();
    if (!LINES) row = row * (gl_WorkGroupSize.x / ROW_THREADS) + me / ROW_THREADS;
    has_work = row < row_count();
    find_positions(min(row, row_count() - 1u), origins);
}

// Whether this invocation has a `k`-th vector in a step.
bool in_row(int k) { return !RAGGED || uint(k) * ROW_THREADS + thread_id < vector_count(); }

// `vector` is the first thread's. With DEPTH above 1, rows are a whole number of steps, or resident.
#define EACH_STEP(vector) \
    for (uint vector = 0u; has_step(vector); vector += ROW_THREADS * uint(DEPTH))

bool has_step(uint vector) {
    return mix(vector + (LINES ? 0u : thread_id) < vector_count(), vector == 0u, RESIDENT);
}
