// An operand that an expression indexes itself, in row-major order. Include it after tensor.glsl.
//
//   size_()    get_(index), which is 0 out of range    set_(index, bits), which then does nothing
//
// An empty table is a SCALAR. Other invocations may be writing, so one that is written is no texture.

CONSTANT(int, NAMED(RANK_)) = 1;
PARAMETER(uint, NAMED(size_));
// Its loop, as in loop.glsl.
PARAMETER(uint, NAMED(first_position_));
PARAMETER_ARRAY(uint, NAMED(axis_strides_), NAMED(RANK_));
PARAMETER_ARRAY(Divisor, NAMED(axis_size_), NAMED(RANK_) - 1);

// Always in range, since a driver may load where no invocation is active.
uint NAMED(find_)(uint index) {
    uint position = NAMED(first_position_)(), rest = min(index, NAMED(size_)() - 1u);
    [[unroll]] for (int axis = 0; axis < NAMED(RANK_); axis++) {
        uint steps = rest;
        if (axis + 1 < NAMED(RANK_)) rest = divide(rest, NAMED(axis_size_)(axis), steps);
        position += steps * NAMED(axis_strides_)(axis);
    }
    return position;
}

T_BITS NAMED(get_)(uint index) {
    T_BITS bits = NAMED(load_)(NAMED(find_)(index));
    return index < NAMED(size_)() ? bits : T_BITS(0);
}

#if T_WRITTEN
void NAMED(set_)(uint index, T_BITS bits) {
#if T_KIND == BUFFER
    if (index < NAMED(size_)()) NAMED(store_)(NAMED(find_)(index), bits);
#endif
}

#if T_BYTES == 4
// Atomic, and they return the old bits. `swap_` stores only where those are `expected`.
#if T_KIND == BUFFER
#define T_ATOMIC(call) index < NAMED(size_)() ? call : 0u
#else
#define T_ATOMIC(call) 0u
#endif
#define T_WORD Bytes4(NAMED(address_)(NAMED(find_)(index))).value
uint NAMED(add_)(uint index, uint bits) { return T_ATOMIC(atomicAdd(T_WORD, bits)); }
uint NAMED(swap_)(uint index, uint expected, uint bits) {
    return T_ATOMIC(atomicCompSwap(T_WORD, expected, bits));
}
#undef T_ATOMIC
#undef T_WORD
#endif
#endif
