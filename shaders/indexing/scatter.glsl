// The elements of `table` that are `places` units further on = values. No place may occur twice.

// Neighbours that move together, as one access.
layout(constant_id = 3) const int CHUNK = 1;

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 place = load_places(at[2]);
    if (place == NOWHERE) return;
    uvec2 distance_ = multiply64(place, own_param64(0));
#if IS_TEXTURE_table
    // A dispatch writes one lane, so that no two of its invocations share a texel.
    uint position = at[0] + distance_.x;
    if (lead_table(position, 4) == param(OWN_PARAM + 2)) store_table(position, load_values(at[1]));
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
