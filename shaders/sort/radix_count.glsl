// Counts the keys of each digit in each block.

#include "sort/radix.glsl"

PARAMETER(uint, lead);  // the keys between the last multiple of 16 bytes and position 0

const int CHUNK = 16 / KEY_BYTES, IN_FLIGHT = 4;

// Atomics on one word take turns. So neighbouring invocations count in different copies, which lie
// in different banks, even when all keys are equal. A word has the 16-bit counts of two digits.
const uint COPIES = 16u, WORDS = DIGITS / 2u * COPIES;
shared uint histogram[WORDS];

void count(BITS bits, bool inside) {
    uint digit = digit_of(bits), copy = gl_LocalInvocationID.x % COPIES;
    atomicAdd(histogram[digit / 2u * COPIES + copy], uint(inside) << digit % 2u * 16u);
}

// The chunks are aligned, so there may be a few single keys on both sides of them.
void count_range(uint first, uint end) {
    uint me = gl_LocalInvocationID.x, head = min(-(first + lead()) % CHUNK, end - first);
    uint chunks = (end - first - head) / CHUNK, singles = end - first - chunks * CHUNK;
    uint single = min(first + me + (me < head ? 0u : chunks * CHUNK), end - 1u);
    if (me < singles) count(load_source(single), true);
    for (uint done = 0u; done < chunks; done += IN_FLIGHT * WORKGROUP) {
        uvec4 loaded[IN_FLIGHT];
        [[unroll]] for (int i = 0; i < IN_FLIGHT; i++) {
            uint chunk = min(done + i * WORKGROUP + me, chunks - 1u);
            loaded[i] = load_chunk_source(first + head + chunk * CHUNK, CHUNK);
        }
        [[unroll]] for (int i = 0; i < IN_FLIGHT; i++) {
            bool inside = done + i * WORKGROUP + me < chunks;
            [[unroll]] for (int k = 0; k < CHUNK; k++) count(extract_source(loaded[i], k), inside);
        }
    }
}

void main() {
    Task task;
    if (!find_task(task)) return;
    uint me = gl_LocalInvocationID.x;
    for (uint done = 0u; done < WORDS; done += WORKGROUP) histogram[done + me] = 0u;
    barrier();
    count_range(task.row_start + task.first, task.row_start + task.end);
    barrier();
    for (uint digit = me; digit < DIGITS; digit += WORKGROUP) {
        uint pair = digit / 2u, both = 0u;  // a block has fewer than 2^16 keys
        // Each pair starts at another copy, and so in another bank.
        [[unroll]] for (uint k = 0u; k < COPIES; k++) {
            both += histogram[pair * COPIES + (pair / 2u + k) % COPIES];
        }
        store_counts(entry_of(task, digit), bitfieldExtract(both, int(digit % 2u) * 16, 16));
    }
}
