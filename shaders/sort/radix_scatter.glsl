// Moves each block's keys from `source` to their places in `target`, which `ends`, the running sums
// of the counts, give. With INDEXED, each key's original index in its row travels with it.
//
// It goes a tile at a time, and sorts that first, so that neighbouring threads write neighbours.

#include "sort/radix.glsl"
#include "sort/radix_rank.glsl"

CONSTANT(bool, FIRST) = true;  // INDEXED, and the pass has no indices to read

const int OWNED = int(DIGITS / THREADS);  // the digits that a thread keeps track of
uint cursors[OWNED];                      // where their next keys go
// For each digit, how far its keys' indices in the row are past their places in the sorted tile.
shared uint distances[DIGITS];

uint me;
uint place(int k) { return k * THREADS + me; }
// As place(k) < count and min(place(k), count - 1), which would keep every place in a register.
bool is_inside(int k, uint count) { return int(me) < int(count - k * THREADS); }
uint clamped(int k, uint count) { return k * THREADS + min(int(me), int(count - 1u - k * THREADS)); }
uint tags[HELD];  // those at this thread's places in the sorted tile

void advance_cursors() {
    [[unroll]] for (int k = 0; k < OWNED; k++) {
        uvec2 range = range_of(place(k));
        distances[place(k)] = cursors[k] - range.x;
        cursors[k] += range.y - range.x;
    }
}

// Bring a word for each key into the tags' order.
void reorder(inout uint words[HELD]) {
    barrier();
    [[unroll]] for (int k = 0; k < HELD; k++) tile[place(k)] = words[k];
    barrier();
    [[unroll]] for (int k = 0; k < HELD; k++) words[k] = tile[tag_place(tags[k])];
}

void reorder(inout uvec2 pairs[HELD]) {
    [[unroll]] for (int part = 0; part < 2; part++) {
        uint words[HELD];
        [[unroll]] for (int k = 0; k < HELD; k++) words[k] = pairs[k][part];
        reorder(words);
        [[unroll]] for (int k = 0; k < HELD; k++) pairs[k][part] = words[k];
    }
}

void find_targets(uint row_start, out uint targets[HELD]) {
    [[unroll]] for (int k = 0; k < HELD; k++) {
        targets[k] = row_start + distances[tag_digit(tags[k])] + place(k);
    }
}

// Only a row's last tile is not full. Its spare places get the last digit, and so stay at its end.
void scatter_tile(uint row_start, uint first, uint count) {
    uint start = row_start + first;
    BITS keys[HELD];
    [[unroll]] for (int k = 0; k < HELD; k++) keys[k] = load_source(start + clamped(k, count));
    barrier();
    [[unroll]] for (int k = 0; k < HELD; k++) {
        uint digit = digit_of(keys[k]);
        tile[place(k)] = tag_of(is_inside(k, count) ? digit : DIGITS - 1u, place(k));
    }
    sort_tags(me);
    [[unroll]] for (int k = 0; k < HELD; k++) tags[k] = tile[place(k)];
    advance_cursors();
    reorder(keys);
    uint targets[HELD];
    find_targets(row_start, targets);
    [[unroll]] for (int k = 0; k < HELD; k++) {
        if (is_inside(k, count)) store_target(targets[k], keys[k]);
    }
#ifdef INDEXED
    uint indices[HELD];
    if (FIRST) {
        [[unroll]] for (int k = 0; k < HELD; k++) indices[k] = first + tag_place(tags[k]);
    } else {
        [[unroll]] for (int k = 0; k < HELD; k++) {
            indices[k] = load_source_indices(start + clamped(k, count));
        }
        reorder(indices);
        find_targets(row_start, targets);  // again, since an M1 has no registers to keep them
    }
    [[unroll]] for (int k = 0; k < HELD; k++) {
        if (is_inside(k, count)) store_target_indices(targets[k], indices[k]);
    }
#endif
}

void main() {
    Task task;
    if (!find_task(task)) return;
    me = local_number(true);
    [[unroll]] for (int k = 0; k < OWNED; k++) {
        bool starts_row = place(k) + task.block == 0u;
        uint before = load_ends(entry_of(task, place(k)) - uint(!starts_row));
        cursors[k] = starts_row ? 0u : before;
    }
    for (uint first = task.first; first < task.end; first += TILE) {
        scatter_tile(task.row_start, first, min(TILE, task.end - first));
    }
}
