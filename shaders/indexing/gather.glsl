// out = the elements of `table` that are `indices` units further on; 0 for NO_INDEX.

// Neighbours that move together, as one access.
CONSTANT(int, CHUNK) = 1;
PARAMETER(uvec2, unit);  // the positions that an index of 1 stands for

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uvec2 index = load_indices(at[2]);
    bool found = index != NO_INDEX;
    uvec2 distance_ = found ? multiply64(index, unit()) : ZERO64;
#if IS_TEXTURE_table
    store_out(at[0], load_table(at[1] + distance_.x) * uint(found));
#else
    uvec2 from = far(address_table(at[1]), distance_, BYTES_table);
    if (CHUNK == 1) {
        store_out(at[0], JOIN(read, BYTES_table)(from) * uint(found));
    } else {
        uvec4 chunk = uvec4(0);
        if (CHUNK * BYTES_table == 4) chunk.x = read4(from);
        else if (CHUNK * BYTES_table == 8) chunk.xy = read8(from);
        else chunk = read16(from);
        store_chunk_out(at[0], CHUNK, found ? chunk : uvec4(0));
    }
#endif
}
