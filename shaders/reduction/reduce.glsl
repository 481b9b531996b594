// Any reduction. An invocation joins a few terms at a time, pairwise, and adds them to its total;
// then the threads of one output combine theirs, pairwise too. The order depends only on the plan.
//
// The including file defines Term with `map` and `join`, and Total with `IDENTITY`, `widen`,
// `combine`, `shuffled` and `put`. EACH_INPUT(F) is F(name) for each input, and ARGUMENTS(F) the
// same with commas between.

#define LOAD_INVARIANT(name) if (!MOVES_##name) load_vector_##name(origins);
#define LOAD_MOVING(name) if (MOVES_##name) load_vector_##name(positions);
#define FROM_VECTOR(name) vector_##name[i]

Total totals[COLUMNS];

#include "reduction/thread_number.glsl"
#include "reduction/all_reduce.glsl"

// Add the vectors `first`, `first + apart`, … to the totals: DEPTH of them, or those before `end`.
void take_vectors(uint origins[OPERANDS], uint first, uint apart, uint end) {
    Term roots[DEPTH][COLUMNS];  // Honeykrisp would put one array of all the terms in memory
    if (WHOLE_STEPS) first = min(first, vector_count() - uint(DEPTH) * apart);  // for idle invocations
    [[unroll]] for (int row = 0; row < DEPTH; row++) {
        uint positions[OPERANDS] = origins, number = first + uint(row) * apart;
        find_vector(WHOLE_STEPS ? number : min(number, vector_count() - STEP_ALONG), positions);
        EACH_INPUT(LOAD_MOVING)
        Term terms[VECTOR];
        [[unroll]] for (int i = 0; i < VECTOR; i++) terms[i] = map(ARGUMENTS(FROM_VECTOR));
        // A ring: each join takes the two oldest terms and appends one, so the last is the root.
        [[unroll]] for (int i = 0; i < VECTOR - COLUMNS; i++) {
            terms[i] = join(terms[2 * i % VECTOR], terms[(2 * i + 1) % VECTOR]);
        }
        [[unroll]] for (int column = 0; column < COLUMNS; column++) {
            roots[row][column] = terms[COLUMNS == VECTOR ? column : max(VECTOR - 2, 0)];
        }
    }
    [[unroll]] for (int column = 0; column < COLUMNS; column++) {
        [[unroll]] for (int row = DEPTH - 1; row > 0; row--) {
            int left = row & row - 1;
            Term both = join(roots[left][column], roots[row][column]);
            bool counts = WHOLE_STEPS || first + uint(row) * apart < end;
            roots[left][column] = counts ? both : roots[left][column];
        }
        totals[column] = combine(totals[column], widen(roots[0][column]));
    }
}

void main() {
    uint me = local_number(SHARES_OUTPUTS);
    uint thread_id = bitfieldExtract(me, thread_shift(), thread_bits());
    uint job_in_group = bitfieldInsert(me >> thread_bits(), me, 0, thread_shift());
    uint job = group_number() * (gl_WorkGroupSize.x >> thread_bits()) + job_in_group;
    if (LOCKSTEP != 0) {
        thread_id = LOCKSTEP == 1 ? line_lane() : 0u;
        job = group_number() * STEP_ACROSS;
    }
    bool has_work = job < job_count();  // the others must still reach the barriers

    uint origins[OPERANDS];
    uint begin = find_job(min(job, job_count() - STEP_ACROSS), origins) * vectors_in_part();
    uint end = has_work ? min(begin + vectors_in_part(), vector_count()) : 0u;
    uint threads = LOCKSTEP != 0 ? STEP_ALONG : 1u << thread_bits();

    EACH_INPUT(LOAD_INVARIANT)
    [[unroll]] for (int column = 0; column < COLUMNS; column++) totals[column] = IDENTITY;
    if (LOCKSTEP == 0) begin += thread_id;
    [[dont_unroll]] for (uint first = begin; first < end; first += threads * uint(DEPTH)) {
        take_vectors(origins, first, threads, end);
    }
    if (SHARES_OUTPUTS) {
        // The totals rotate. NVK leaves this loop rolled, and would put an indexed array in memory.
        for (int turn = 0; turn < COLUMNS; turn++) {
            Total total = all_reduce(totals[0], me, 1u << thread_shift(), threads << thread_shift());
            [[unroll]] for (int column = 1; column < COLUMNS; column++) totals[column - 1] = totals[column];
            totals[COLUMNS - 1] = total;
        }
    }
    if (has_work && thread_id == 0u) {
        [[unroll]] for (int column = 0; column < COLUMNS; column++) {
            put(origins[0] + lane_offset(0) + uint(column) * neighbour_stride(0), totals[column]);
        }
    }
}
