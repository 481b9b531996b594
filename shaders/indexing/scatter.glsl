// The elements of `table` that are `indices` units further on = values. No index may occur twice.

// Neighbours that move together, as one access.
CONSTANT(int, CHUNK) = 1;
PARAMETER(uvec2, unit);  // the positions that an index of 1 stands for
PARAMETER(uint, pass_lane);

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 index = load_indices(at[2]);
    if (index == NO_INDEX) return;
    uvec2 distance_ = multiply64(index, unit());
#if IS_TEXTURE_table
    // A dispatch writes one lane, so that no two of its invocations share a texel.
    uint position = at[0] + distance_.x;
    if (lead_table(position, 4) == pass_lane()) store_table(position, load_values(at[1]));
#else
    uvec2 to = far(address_table(at[0]), distance_, BYTES_table);
    if (CHUNK == 1) {
        JOIN(write, BYTES_table)(to, load_values(at[1]));
    } else {
        uvec4 chunk = load_chunk_values(at[1], CHUNK);
        if (CHUNK * BYTES_table == 4) write4(to, chunk.x);
        else if (CHUNK * BYTES_table == 8) write8(to, chunk.xy);
        else write16(to, chunk);
    }
#endif
}
