// One pass of a stable merge sort over dense rows, from `source` to `target`. With INDEXED, each
// element's original index in its row travels with it.
//
// A task writes `span` neighbours of one row. The first pass sorts them among themselves; a later
// one finds them in the merger of two sorted runs. Spans and runs are powers of two.

CONSTANT(bool, FIRST) = true;
// An invocation holds this many elements in registers.
CONSTANT(int, HELD) = 8;
// If not 0, span / HELD invocations share a task, through a tile of this many elements a workgroup.
CONSTANT(uint, TILE) = 0;

PARAMETER(uint, first_task);
PARAMETER(uint, last_task);
PARAMETER(uint, row_length);
PARAMETER(uint, span);
PARAMETER(uint, run_length);
PARAMETER(bool, is_descending);
PARAMETER(Divisor, tasks_per_row);

struct Item {
    BITS bits;
    uint index;
};

bool before(Item a, Item b) { return before(a.bits, b.bits, is_descending()); }
Item either(bool first, Item a, Item b) {
    return Item(first ? a.bits : b.bits, first ? a.index : b.index);
}

// The padding spreads invocations that are HELD apart over the banks.
shared BITS tile_bits[TILE + TILE / 32u + 1u];
uint padded(uint at) { return at + at / 32u; }

uint row_start;

#ifdef INDEXED
shared uint tile_indices[TILE + TILE / 32u + 1u];
#define WITH_INDEX(code) code
#else
#define WITH_INDEX(code)
#endif

const bool IN_TILE = true, IN_ROW = false;

Item fetch(bool in_tile, uint at) {
    Item item = Item(BITS(0), 0u);
    if (in_tile) {
        item.bits = tile_bits[padded(at)];
        WITH_INDEX(item.index = tile_indices[padded(at)];)
    } else {
        item.bits = load_source(row_start + at);
        WITH_INDEX(item.index = FIRST ? at : load_source_indices(row_start + at);)
    }
    return item;
}

void put(bool in_tile, uint at, Item item) {
    if (in_tile) {
        tile_bits[padded(at)] = item.bits;
        WITH_INDEX(tile_indices[padded(at)] = item.index;)
    } else {
        store_target(row_start + at, item.bits);
        WITH_INDEX(store_target_indices(row_start + at, item.index);)
    }
}

// Runs are (start, middle, end): two sorted neighbours. Reads past their end are clamped.
Item fetch(bool in_tile, uvec3 runs, uint at) { return fetch(in_tile, min(at, max(runs.z, 1u) - 1u)); }

uvec3 runs_around(uint at, uint run, uint end) {
    return min(uvec3(at & ~(2u * run - 1u)) + uvec3(0, run, 2u * run), end);
}

// Return where the two runs stand when their merger has reached `at`. Ties go to the left one.
uvec2 merge_path(bool in_tile, uvec3 runs, uint at) {
    uint sum = runs.y + min(at, runs.z);  // of the two cursors
    uint low = max(runs.x + runs.z, sum) - runs.z, high = min(runs.y, at);
    while (low < high) {
        uint left = (low + high) / 2u;
        bool passed = !before(fetch(in_tile, runs, sum - left - 1u), fetch(in_tile, runs, left));
        low = passed ? left + 1u : low;
        high = passed ? high : left;
    }
    return uvec2(low, sum - low);
}

struct Merger {
    uvec3 runs;
    uvec2 cursors;
    Item left, right;
};

Merger merger_at(bool in_tile, uvec3 runs, uint at) {
    uvec2 cursors = merge_path(in_tile, runs, at);
    return Merger(runs, cursors, fetch(in_tile, runs, cursors.x), fetch(in_tile, runs, cursors.y));
}

Item take(bool in_tile, inout Merger m) {
    bvec2 remain = lessThan(m.cursors, m.runs.yz);
    bool overtakes = before(m.right, m.left), right = !remain.x || (remain.y && overtakes);
    Item taken = either(right, m.right, m.left);
    m.cursors += uvec2(!right, right);
    Item next = fetch(in_tile, m.runs, right ? m.cursors.y : m.cursors.x);
    m.left = either(right, m.left, next);
    m.right = either(right, next, m.right);
    return taken;
}

Item held[HELD];

// Hold the elements from `first`, and sort those before `end`. Swapping only neighbours is stable.
void hold_sorted(bool in_tile, uint first, uint end) {
    [[unroll]] for (int k = 0; k < HELD; k++) held[k] = fetch(in_tile, uvec3(end), first + k);
    [[unroll]] for (int sweep = 0; sweep < HELD; sweep++) {
        [[unroll]] for (int pair = 0; pair < HELD / 2; pair++) {
            int k = 2 * pair + (sweep & 1), next = min(k + 1, HELD - 1);
            Item a = held[k], b = held[next];
            bool swap = all(bvec2(first + next < end, before(b, a)));
            held[k] = either(swap, b, a);
            held[next] = either(swap, a, b);
        }
    }
}

void put_held(bool in_tile, uint first, uint end) {
    [[unroll]] for (int k = 0; k < HELD; k++) {
        if (first + k < end) put(in_tile, first + k, held[k]);
    }
}

// Return the task's range in its row, which is empty past the last task.
uvec2 find_task(uint number) {
    uint task = first_task() + number, part;
    row_start = divide(min(task, last_task()), tasks_per_row(), part) * row_length();
    uint first = part * span();
    return uvec2(first, task > last_task() ? first : min(first + span(), row_length()));
}

void work_alone() {
    uvec2 range = find_task(invocation_number());
    if (range.x == range.y) return;
    if (FIRST) {
        hold_sorted(IN_ROW, range.x, range.y);
        put_held(IN_ROW, range.x, range.y);
    } else {
        Merger merger = merger_at(IN_ROW, runs_around(range.x, run_length(), row_length()), range.x);
        for (uint at = range.x; at < range.y; at++) put(IN_ROW, at, take(IN_ROW, merger));
    }
}

void merge_in_tile(uvec3 runs, uint own, uint end) {
    barrier();
    Merger merger = merger_at(IN_TILE, runs, own);
    [[unroll]] for (int k = 0; k < HELD; k++) held[k] = take(IN_TILE, merger);
    barrier();
    put_held(IN_TILE, own, end);
}

shared uvec2 cuts[2];

void work_in_tile() {
    uint threads = span() / HELD, thread_id = local_id() & threads - 1u;
    uvec2 range = find_task(invocation_number() >> findLSB(threads));
    uint count = range.y - range.x, own = local_id() * HELD;
    uint start = own - thread_id * HELD, end = start + count;  // the task's share of the tile
    if (FIRST) {
        for (uint k = thread_id; k < count; k += threads) {
            put(IN_TILE, start + k, fetch(IN_ROW, uvec3(range.y), range.x + k));
        }
        barrier();
        hold_sorted(IN_TILE, own, end);
        barrier();
        put_held(IN_TILE, own, end);
        for (uint run = HELD; run < span(); run *= 2u) {
            merge_in_tile(runs_around(own, run, end), own, end);
        }
    } else {
        // The task has the whole workgroup, and its tile gets what each run gives to the range.
        uvec3 runs = runs_around(range.x, run_length(), row_length());
        if (thread_id < 2u) {
            cuts[thread_id] = merge_path(IN_ROW, runs, thread_id == 0u ? range.x : range.y);
        }
        barrier();
        uvec2 from = cuts[0];
        uint middle = cuts[1].x - from.x;
        for (uint k = thread_id; k < count; k += threads) {
            put(IN_TILE, k, fetch(IN_ROW, runs, k < middle ? from.x + k : from.y + k - middle));
        }
        merge_in_tile(uvec3(0, middle, count), own, end);
    }
    barrier();
    for (uint k = thread_id; k < count; k += threads) {
        put(IN_ROW, range.x + k, fetch(IN_TILE, start + k));
    }
}

void main() {
    if (TILE > 0u) work_in_tile();
    else work_alone();
}
