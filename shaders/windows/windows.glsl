// An invocation joins one window of `x`, which spans up to three axes, into an element of `out`.
//
//   SUM       adds the taps, times their weights if WEIGHTED
//   MAXIMUM   takes the first greatest tap, or the last NaN; INDEXED also gives its place in the plane
//   ROUTE     adds the taps whose entry in `places` is this element's own place: MAXIMUM's transpose.
//             A run of RUN neighbours in a row shares one window, and so its loads
//
// The axes count from the innermost. `table` has a row for each window along each of them in turn:
// the first tap, the number of taps, and their weights. `out` and `places` are row-major.

#define OPERANDS 3  // the loop goes over the planes of `out`, `places` and `x`
#include "loop.glsl"

CONSTANT(int, AXES) = 1;
CONSTANT(bool, WEIGHTED) = false;
CONSTANT(bool, ONE_STORE) = false;  // every run is whole, and aligned
// The longest window along each axis if it is short, so that all loads are in flight at once. Else 0.
CONSTANT(uint, TAPS_0) = 1;
CONSTANT(uint, TAPS_1) = 1;
CONSTANT(uint, TAPS_2) = 1;

PARAMETER(uint, first_output);
PARAMETER(uint, last_output);
PARAMETER(uint, origin);  // of a plane of `x`, from its lowest position
PARAMETER(uint, out_width);
PARAMETER_ARRAY(Divisor, window_count, AXES);
PARAMETER_ARRAY(uint, x_size, AXES);
PARAMETER_ARRAY(uint, x_stride, AXES);
PARAMETER_ARRAY(uint, tap_step, AXES);
PARAMETER_ARRAY(uint, row_words, AXES);

struct Window {
    uint start, count, weights;
    uint step, stride, place_stride;
};

struct Tap {
    uint position, place;
    REAL weight;
    bool counts;
};

REAL weight_of(Window window, uint tap) {
#if REAL_WORDS == 2
    return packDouble2x32(load_chunk_table(window.weights + 2u * tap, 2).xy);
#else
    return uintBitsToFloat(load_table(window.weights + tap));
#endif
}

// A tap past the window's end repeats the last one, so that its load needs no branch.
Tap along(Tap outer, int axis, Window window, uint tap) {
    if (axis >= AXES) return outer;
    uint within = min(tap, max(window.count, 1u) - 1u), index = window.start + within * window.step;
    return Tap(
        outer.position + index * window.stride,
        outer.place + index * window.place_stride,
        WEIGHTED ? outer.weight * weight_of(window, within) : outer.weight,
        outer.counts && tap < window.count);
}

#define FOR_TAPS(axis, tap, outer) \
    for (uint n##axis = 0u; n##axis < (TAPS_##axis > 0u ? TAPS_##axis : windows[axis].count); n##axis++) { \
        Tap tap = along(outer, axis, windows[axis], n##axis);

void main() {
    uint number = first_output() + invocation_number(), rest = min(number, last_output());
    uint column = 0u, place = 0u, winner = 0u, out_plane = 1u, x_plane = 1u, rows = 0u;
    const Window ONE = Window(0u, 1u, 0u, 0u, 0u, 0u);
    Window windows[3] = Window[](ONE, ONE, ONE);
    [[unroll]] for (int axis = 0; axis < AXES; axis++) {
        uint index;
        rest = divide(rest, window_count(axis), index);
        uint row = rows + index * row_words(axis);
        uvec2 span = load_chunk_table(row, 2).xy;
        windows[axis] = Window(span.x, span.y, row + 2u, tap_step(axis), x_stride(axis), x_plane);
        if (axis == 0) column = index *= RUN;
        place += index * out_plane;
        winner += span.x * x_plane;
        rows += window_count(axis).value * row_words(axis);
        out_plane *= axis == 0 ? out_width() : window_count(axis).value;
        x_plane *= x_size(axis);
    }
    uint at[OPERANDS];
    find_positions(rest, at);

    REAL totals[RUN];
#ifdef MAXIMUM
    totals[0] = REAL(uintBitsToFloat(0xff800000u));
#else
    [[unroll]] for (int k = 0; k < RUN; k++) totals[k] = REAL(0);
#endif
    Tap plane = Tap(at[2] + origin(), 0u, REAL(1), true);
    FOR_TAPS(2, sheet, plane) FOR_TAPS(1, line, sheet) FOR_TAPS(0, tap, line)
        REAL value = value_of(load_x(tap.position));
#if defined(MAXIMUM)
        bool wins = is_nan(value) || (!is_nan(totals[0]) && value > totals[0]);
        totals[0] = mix(totals[0], value, wins);
        winner = mix(winner, tap.place, wins);
#elif defined(ROUTE)
        uint chosen = mix(uint(RUN), load_places(at[1] + tap.place) - place, tap.counts);
        [[unroll]] for (int k = 0; k < RUN; k++) totals[k] += mix(REAL(0), value, chosen == k);
#else
        totals[0] += mix(REAL(0), WEIGHTED ? tap.weight * value : value, tap.counts);
#endif
    }}}

    if (number > last_output()) return;
#ifdef INDEXED
    store_places(at[1] + place, winner);
#endif
    if (ONE_STORE) {
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int k = 0; k < RUN; k++) insert_out(chunk, k, bits_from(totals[k]));
        store_chunk_out(at[0] + place, RUN, chunk);
        return;
    }
    [[unroll]] for (int k = 0; k < RUN; k++) {
        if (k == 0 || column + k < out_width()) store_out(at[0] + place + k, bits_from(totals[k]));
    }
}
