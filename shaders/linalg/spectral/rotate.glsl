// Applies the rotations that sweep.glsl logged to neighbouring rows of real numbers. An invocation
// takes 16 bytes of every row, and carries one row's through a sweep in its registers.

PARAMETER(Divisor, chunks);  // in a row of the left vectors, and in one of the right ones if any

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

CHUNK load_row(uint at) { return decode_chunk(load_chunk_vectors(at, WIDTH)); }
void store_row(uint at, CHUNK x) { store_chunk_vectors(at, WIDTH, encode_chunk(x)); }

void main() {
    uint chunk;
    if (!take_task(divide(invocation_number(), chunks(), chunk))) return;
    uint side = uint(chunk * WIDTH >= columns_vectors());
    uint top = side * columns_rotations(), column = chunk * WIDTH - side * columns_vectors();

    for (uint sweep = 0u; sweep < rows_spans(); sweep++) {
        ivec2 span = ivec2(bits_spans(sweep, 0));  // the first row, and the steps up or down
        uint steps = uint(abs(span.y)), stride = uint(sign(span.y)) * columns_vectors();
        if (steps == 0u) return;
        uint first = position_of(0, top + uint(span.x), column);
        CHUNK carried = load_row(first);
        for (uint done = 0u; done < steps; done += DEPTH) {
            CHUNK rows[DEPTH];
            REAL2 turns[DEPTH];
            [[unroll]] for (int i = 0; i < DEPTH; i++) {
                uint k = min(done + i, steps - 1u);
                rows[i] = load_row(first + (k + 1u) * stride);
                turns[i] = complex_of(bits_rotations(side * rows_spans() + sweep, k));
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
