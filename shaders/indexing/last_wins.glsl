// Leaves only the last of equal flat indices, and none at all if any is NO_INDEX.
//
// `claims` starts as zeros. It is a hash table with room to spare, and then a word that is set if
// any index is NO_INDEX. A slot holds one more than the number of the last element to claim it, and
// keeps to one index once it is taken. No invocation waits for another.

// The first pass fills the table, and the second removes the indices that lost.
CONSTANT(bool, CLAIMING) = true;
// The indices span no more than the table, so each has a slot to itself.
CONSTANT(bool, OWN_SLOTS) = false;

PARAMETER(uint, slot_count);

uint first_slot(uvec2 index) {
    uint mixed = (index.x ^ index.y * 0x85ebca77u) * 0x9e3779b1u;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca77u;
    return (OWN_SLOTS ? index.x : mixed ^ mixed >> 16) & slot_count() - 1u;
}

uvec2 slot_address(uint slot) { return far(address_claims(0u), uvec2(slot, 0), 4); }
uvec2 index_address(uint claim) { return far(address_indices(0u), uvec2(claim - 1u, 0), 8); }

void main() {
    uint at[OPERANDS];
    if (!visit(at)) return;
    uint mine = load_number(at[2]).x + 1u;
    uvec2 index = read8(index_address(mine)), any_invalid = slot_address(slot_count());
    if (CLAIMING && index == NO_INDEX) {
        atomicOr(Bytes4(any_invalid).value, 1u);
        return;
    }
    uint slot = first_slot(index), holder = 0u;
    bool searching = CLAIMING || read4(any_invalid) == 0u;
    if (OWN_SLOTS) {
        if (!CLAIMING && searching) holder = read4(slot_address(slot));
    } else {
        while (searching) {
            if (CLAIMING) holder = atomicCompSwap(Bytes4(slot_address(slot)).value, 0u, mine);
            else holder = read4(slot_address(slot));
            searching = holder != 0u && holder != mine && read8(index_address(holder)) != index;
            slot = slot + uint(searching) & slot_count() - 1u;
        }
    }
    bool contested = OWN_SLOTS || (holder != 0u && holder < mine);
    if (CLAIMING && contested) atomicMax(Bytes4(slot_address(slot)).value, mine);
    // The table now names only winners, so nothing else reads a loser's index.
    if (!CLAIMING && holder != mine) write8(index_address(mine), NO_INDEX);
}
