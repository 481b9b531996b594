// One row times a matrix of half floats whose neighbours in memory lie along k, for lavapipe 26.
// The workgroup is one subgroup of eight, which reads each of its eight columns by plain vector
// loads, as include/lines.glsl describes. So the invocations share out the steps, two at a time.

// The bits of each operand's fraction: 23, 10 or 7.
CONSTANT(int, FRACTION_a) = 23;
CONSTANT(int, FRACTION_b) = 10;

// Return this invocation's pair of the `run`-th sixteen elements from an address.
vec2 read_pair(uvec2 at, int run, int fraction) {
    if (fraction == 23) return uintBitsToFloat(read_line(at, run));
    uint mine = 0u;
    [[unroll]] for (int n = 0; n < 8; n++) {
        uint word = LineWords(at).words[8 * run + n];
        mine = n == 0 || line_lane() == n ? word : mine;
    }
    mine ^= gl_WorkGroupID.z;
    // lavapipe does not promise that this keeps subnormals, but it does, in a tenth of the time.
    return fraction == 10 ? unpackHalf2x16(mine) : uintBitsToFloat(uvec2(mine << 16, mine & ~0xffffu));
}

float parts[8];  // its share of each column's sum

void add_products(uint k) {
    vec2 from_a[DEPTH];
    uvec2 at = address_a(position_in_a(0u, k));
    [[unroll]] for (int d = 0; d < DEPTH / 16; d++) from_a[d] = read_pair(at, d, FRACTION_a);
    [[unroll]] for (int j = 0; j < 8; j++) {
        at = address_b(position_in_b(k, left + j));
        [[unroll]] for (int d = 0; d < DEPTH / 16; d++) {
            vec2 from_b = read_pair(at, d, FRACTION_b);
            parts[j] = multiply_add(from_a[d].x, from_b.x, parts[j]);
            parts[j] = multiply_add(from_a[d].y, from_b.y, parts[j]);
        }
    }
}

void main() {
    find_block(1u, 8u);
    [[unroll]] for (int j = 0; j < 8; j++) parts[j] = 0.0;
    // lavapipe 26 runs a uniform load once more after its loop has ended, hence the min.
    uint whole = length_of_k() / DEPTH * DEPTH;
    if (whole > 0u) {
        [[dont_unroll]] for (uint k = 0u; k < whole; k += DEPTH) add_products(min(k, whole - DEPTH));
    }
    [[dont_unroll]] for (uint k = whole + line_lane(); k < length_of_k(); k += 8u) {
        float factor = decode_a(load_a(position_in_a(0u, k)));
        [[unroll]] for (int j = 0; j < 8; j++) {
            parts[j] = multiply_add(factor, decode_b(load_b(position_in_b(k, left + j))), parts[j]);
        }
    }
    // In each round an invocation keeps half of its columns, and gets another's shares of those.
    [[unroll]] for (int apart = 4; apart > 0; apart /= 2) {
        bool upper = (line_lane() & apart) != 0u;
        [[unroll]] for (int j = 0; j < 4; j++) {
            if (j >= apart) continue;
            float kept = upper ? parts[j + apart] : parts[j], given = upper ? parts[j] : parts[j + apart];
            parts[j] = plus(kept, subgroupShuffleXor(given, apart));
        }
    }
    if (group_number() < block_count()) store_sum(0u, left + line_lane(), parts[0]);
}
