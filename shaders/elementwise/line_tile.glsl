// One operand's share of a line: the 64 bytes that a workgroup of eight moves in one step, eight for
// each invocation. Include it after register_tile.glsl.

#if !T_WRITTEN
// Unless it is broadcast, its elements are neighbours, aligned to 8 bytes.
uvec4 NAMED(share_);
T_BITS NAMED(repeated_);

void NAMED(load_repeated_)(uint position) {
    if (NAMED(BROADCAST_X_)) NAMED(repeated_) = NAMED(load_)(position);
}

void NAMED(load_line_)(uint position, int batch, int line) {
#if T_KIND == BUFFER
    uvec2 at = NAMED(address_)(position + uint(batch * (64 / T_BYTES)));
    if (!NAMED(BROADCAST_X_)) NAMED(share_).xy = read_line(at, line);
#endif
}

T_BITS NAMED(from_line_)(int k) {
    return NAMED(BROADCAST_X_) ? NAMED(repeated_) : NAMED(extract_)(NAMED(share_), k);
}
#endif
