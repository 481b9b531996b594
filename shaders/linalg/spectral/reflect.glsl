// Applies to some rows or columns of each matrix the Householder reflector that would zero another,
// the source. The source stays as it is, so each team finds the reflector for itself, in the loop
// that it needs for its dot product. A matrix's first team only stores beta.

#include "linalg/spectral/scaled.glsl"

CONSTANT(uint, TEAM) = 1;  // invocations that share a vector
PARAMETER(uint, beta_at);
PARAMETER(uint, element_count);
PARAMETER(uvec2, source);  // its first position from the matrix's corner, and its stride
PARAMETER(uvec2, target);  // the same of the first target
PARAMETER(uint, target_spacing);
PARAMETER(Divisor, teams);  // for each matrix
PARAMETER(bool, conjugates);  // the source

const uint VECTORS = WORKGROUP / TEAM;
shared VALUE products[WORKGROUP], heads[VECTORS];
shared REAL squares[WORKGROUP];

uint first_source;

VALUE source_element(uint i) {
    VALUE x = decode(load_work(first_source + i * source().y));
    return conjugates() ? conj(x) : x;
}

void main() {
    // Neighbouring invocations take neighbouring elements.
    uint id = local_id(), stride = target().y;
    uint member = stride == 1u ? id % TEAM : id / VECTORS;
    uint slot = stride == 1u ? id / TEAM : id % VECTORS;
    uint vector;
    bool is_spare = !take_task(divide(group_number() * VECTORS + slot, teams(), vector));
    first_source = corners[0] + source().x;
    uint first = corners[0] + target().x + (vector - 1u) * target_spacing();
    if (vector == 0u || is_spare) first = first_source, stride = 0u;

    VALUE head = decode(load_work(first)), product = VALUE(0);
    REAL tail = REAL(0);
    for (uint i = 1u + member; i < element_count(); i += TEAM) {
        VALUE x = source_element(i);
        product = multiply_add(conj(x), decode(load_work(first + i * stride)), product);
        tail += squared_modulus(x);
    }
    if (TEAM > 1u) {
        products[member * VECTORS + slot] = product;
        squares[member * VECTORS + slot] = tail;
        // Another member's own load could come after the barrier, and so after this one's store.
        if (member == 0u) heads[slot] = head;
        barrier();
        head = heads[slot], product = VALUE(0), tail = REAL(0);
        for (uint i = slot; i < WORKGROUP; i += VECTORS) product += products[i], tail += squares[i];
    }
    if (is_spare) return;

    Reflector h = reflector(source_element(0u), tail);
    if (vector == 0u) {
        if (member == 0u) store_bands(corners[1] + beta_at(), encode_real(h.beta));
        return;
    }
    if (h.tau == VALUE(0)) return;
    VALUE weight = -times(conj(h.tau), multiply_add(conj(h.scale), product, head));
    if (member == 0u) store_work(first, encode(head + weight));
    weight = times(weight, h.scale);
    for (uint i = 1u + member; i < element_count(); i += TEAM) {
        uint at = first + i * stride;
        store_work(at, encode(multiply_add(weight, source_element(i), decode(load_work(at)))));
    }
}
