// Applies the rotations that sweep.glsl logged to neighbouring rows of real numbers. An invocation
// takes 16 bytes of every row, and carries one row's through a sweep in its registers.

PARAMETER(uint, matrix_count);
PARAMETER(uint, order);
PARAMETER(uint, sweep_count);
PARAMETER(uint, side_bits);  // 1 for left and right vectors, else 0
PARAMETER(Divisor, chunks);  // in a row

#if REAL_WORDS == 1
#define CHUNK vec4
#define decode_chunk uintBitsToFloat
#define encode_chunk floatBitsToUint
#else
#define CHUNK dvec2
#define decode_chunk complex_of
#define encode_chunk bits_of
#endif

const int WIDTH = 4 / REAL_WORDS;
const int DEPTH = 4;  // rows that are loaded at a time

CHUNK load_row(uint chunk) { return decode_chunk(load_chunk_vectors(chunk * WIDTH, WIDTH)); }
void store_row(uint chunk, CHUNK x) { store_chunk_vectors(chunk * WIDTH, WIDTH, encode_chunk(x)); }

void main() {
    uint chunk, side = divide(invocation_number(), chunks(), chunk), matrix = side >> side_bits();
    if (matrix >= matrix_count()) return;
    for (uint sweep = 0u; sweep < sweep_count(); sweep++) {
        ivec2 span = ivec2(load_spans(matrix * sweep_count() + sweep));
        uint steps = uint(abs(span.y)), stride = uint(sign(span.y)) * chunks().value;
        if (steps == 0u) return;
        uint first = (side * order() + uint(span.x)) * chunks().value + chunk;
        uint logged = (side * sweep_count() + sweep) * order();

        CHUNK carried = load_row(first);
        for (uint done = 0u; done < steps; done += DEPTH) {
            CHUNK rows[DEPTH];
            REAL2 turns[DEPTH];
            [[unroll]] for (int i = 0; i < DEPTH; i++) {
                uint k = min(done + i, steps - 1u);
                rows[i] = load_row(first + (k + 1u) * stride);
                turns[i] = complex_of(load_rotations(logged + k));
            }
            [[unroll]] for (int i = 0; i < DEPTH; i++) {
                if (done + i >= steps) continue;
                store_row(first + (done + i) * stride, turns[i].x * carried + turns[i].y * rows[i]);
                carried = turns[i].x * rows[i] - turns[i].y * carried;
            }
        }
        store_row(first + steps * stride, carried);
    }
}
