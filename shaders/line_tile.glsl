// One operand's share of a line: the 64 bytes that a workgroup of eight moves in one step, eight for
// each invocation. Include it after tensor.glsl, with T_NUMBER as the operand's place in the walk.

#if !T_WRITTEN
// 2 if it is broadcast along the row. Else its elements are neighbours, and lines are 8-byte aligned.
layout(constant_id = FIRST_OPERAND_CONSTANT + 2 * T_NUMBER + 1) const int NAMED(SHAPE_) = 0;

uvec4 NAMED(share_);
T_BITS NAMED(repeated_);

void NAMED(load_line_)(uint position, int line) {
    if (NAMED(SHAPE_) != 0) {
        if (line == 0) NAMED(repeated_) = NAMED(load_)(position);
        return;
    }
#if T_KIND == BUFFER
    NAMED(share_) = uvec4(read_line(NAMED(address_)(position), line), 0, 0);
#endif
}

T_BITS NAMED(from_line_)(int k) {
    return NAMED(SHAPE_) != 0 ? NAMED(repeated_) : NAMED(pick_)(NAMED(share_), k);
}
#endif
