// Any reduction. An invocation joins a few terms at a time, pairwise, and adds them to its total;
// then its team combines their totals, pairwise too. The order depends on nothing but the plan.
//
// The including file defines Term with `map` and `join`, and Total with `IDENTITY`, `widen`,
// `combine`, `shuffled` and `put`. EACH_INPUT(F) is F(name) for each input, and ARGUMENTS(F) the
// same with commas between.

#define LOAD_STILL(name) if (!MOVES_##name) load_vector_##name(origins);
#define LOAD_MOVING(name) if (MOVES_##name) load_vector_##name(positions);
#define FROM_VECTOR(name) vector_##name[i]

Total totals[COLUMNS];

#include "reduction/team.glsl"
#include "reduction/team_total.glsl"

// Add the vectors `first`, `first + apart`, … to the totals: DEPTH of them, or those before `end`.
void take_vectors(uint origins[VIEWS], uint first, uint apart, uint end) {
    Term terms[DEPTH * VECTOR];
    [[unroll]] for (int row = 0; row < DEPTH; row++) {
        uint positions[VIEWS] = origins;
        find_vector(min(first + uint(row) * apart, vector_count() - STEP_ALONG), positions);
        EACH_INPUT(LOAD_MOVING)
        [[unroll]] for (int i = 0; i < VECTOR; i++) {
            terms[row * VECTOR + i] = map(ARGUMENTS(FROM_VECTOR));
        }
        // A ring: each join takes the two oldest terms and appends one, so the last is the root.
        [[unroll]] for (int i = 0; i < VECTOR - COLUMNS; i++) {
            int left = row * VECTOR + 2 * i % VECTOR, right = row * VECTOR + (2 * i + 1) % VECTOR;
            terms[row * VECTOR + i] = join(terms[left], terms[right]);
        }
    }
    [[unroll]] for (int column = 0; column < COLUMNS; column++) {
        int root = COLUMNS == VECTOR ? column : VECTOR - 2;
        [[unroll]] for (int row = DEPTH - 1; row > 0; row--) {
            int left = (row & row - 1) * VECTOR + root, right = row * VECTOR + root;
            Term both = join(terms[left], terms[right]);
            terms[left] = first + uint(row) * apart < end ? both : terms[left];
        }
        totals[column] = combine(totals[column], widen(terms[root]));
    }
}

void main() {
    uint me = local_number(TEAMS);
    uint member = bitfieldExtract(me, team_shift(), team_bits());
    uint team = bitfieldInsert(me >> team_bits(), me, 0, team_shift());
    uint job = group_number() * (gl_WorkGroupSize.x >> team_bits()) + team;
    if (IN_STEP != 0) {
        member = IN_STEP == 1 ? gl_LocalInvocationID.x : 0u;
        job = group_number() * STEP_ACROSS;
    }
    bool employed = job < job_count();  // the others must still reach the barriers

    uint origins[VIEWS];
    uint begin = find_job(min(job, job_count() - STEP_ACROSS), origins) * vectors_in_part();
    uint end = employed ? min(begin + vectors_in_part(), vector_count()) : 0u;
    uint members = IN_STEP != 0 ? STEP_ALONG : 1u << team_bits();

    EACH_INPUT(LOAD_STILL)
    [[unroll]] for (int column = 0; column < COLUMNS; column++) totals[column] = IDENTITY;
    if (IN_STEP == 0) begin += member;
    [[dont_unroll]] for (uint first = begin; first < end; first += members * uint(DEPTH)) {
        take_vectors(origins, first, members, end);
    }
    if (TEAMS) {
        [[unroll]] for (int column = 0; column < COLUMNS; column++) {
            totals[column] = team_total(totals[column], me, 1u << team_shift(), members << team_shift());
        }
    }
    if (employed && member == 0u) {
        [[unroll]] for (int column = 0; column < COLUMNS; column++) {
            put(origins[0] + lane_offset(0) + uint(column) * neighbour_stride(0), totals[column]);
        }
    }
}
