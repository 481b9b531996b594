// Joins the results of sweeps that each took a part of the other side. Gradients add up, and outputs
// count by their shares of the total. An invocation takes four features of a line.

#include "attention/real.glsl"
#include "loop.glsl"

PARAMETER(uint, line_count);
PARAMETER(uint, part_count);
PARAMETER(Divisor, four_count);

const int LOADS_IN_FLIGHT = 8;

void main() {
    uint four, line = divide(invocation_number(), four_count(), four), at[OPERANDS];
    find_positions(min(line, line_count() - 1u), at);
    REAL peak = LOWEST, total = 0;
    REAL4 sum = REAL4(0);
    [[dont_unroll]] for (uint first = 0u; first < part_count(); first += LOADS_IN_FLIGHT) {
        [[unroll]] for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            uint part = min(first + i, part_count() - 1u);
            bool repeats = part != first + i;
            uint position = at[PARTS] + 4u * (part * four_count().value + four);
            REAL4 term;
            uvec4 chunk;
            [[unroll]] for (int j = 0; j < 4; j++) {
                const int count = 4 / REAL_WORDS;
                if (j % count == 0) chunk = load_chunk_parts(position + j, count);
                term[j] = DECODE_parts(extract_parts(chunk, j % count));
            }
            term = mix(term, REAL4(0), bvec4(repeats));
#ifdef GIVES_OUTPUT
            position = at[PART_STATISTICS] + 2u * part;
            REAL own_peak = DECODE_part_statistics(load_part_statistics(position));
            REAL own_total = DECODE_part_statistics(load_part_statistics(position + 1u));
            REAL grown = own_peak > peak ? own_peak : peak, shrink = EXP(peak - grown);
            REAL weight = mix(own_total * EXP(own_peak - grown), REAL(0), repeats);
            peak = grown;
            total = total * shrink + weight;
            sum = sum * shrink + weight * term;
#else
            sum += term;
#endif
        }
    }
    if (line >= line_count()) return;
#ifdef GIVES_OUTPUT
    sum *= inverse_of(total);
    if (four == 0u) write_statistics(at[STATISTICS], peak, total);
#endif
    write_four(at[RESULT] + 4u * four, sum);
}
