// One operand's matrix for this task, by row and column. It is read once for each, after tensor.glsl.

uint NAMED(rows_)() { return matrix_shape(T_NUMBER).x; }
uint NAMED(columns_)() { return matrix_shape(T_NUMBER).y; }

#if T_WRITTEN && defined(IN_TEAMS)
// A team's members read what the others have written, which needs `coherent`.
layout(buffer_reference, buffer_reference_align = T_BYTES) coherent buffer NAMED(Element_) {
    T_BITS bits;
};
T_BITS NAMED(bits_)(uint row, uint column) {
    return NAMED(Element_)(NAMED(address_)(position_of(T_NUMBER, row, column))).bits;
}
void NAMED(set_bits_)(uint row, uint column, T_BITS bits) {
    NAMED(Element_)(NAMED(address_)(position_of(T_NUMBER, row, column))).bits = bits;
}
#else
T_BITS NAMED(bits_)(uint row, uint column) {
    return NAMED(load_)(position_of(T_NUMBER, row, column));
}
#if T_WRITTEN
void NAMED(set_bits_)(uint row, uint column, T_BITS bits) {
    NAMED(store_)(position_of(T_NUMBER, row, column), bits);
}
#endif
#endif

#if T_BYTES == 4 * SCALAR_WORDS * (1 + IS_COMPLEX)
VALUE NAMED(get_)(uint row, uint column) { return decode(NAMED(bits_)(row, column)); }
#if T_WRITTEN
void NAMED(set_)(uint row, uint column, VALUE x) { NAMED(set_bits_)(row, column, encode(x)); }
#endif
#endif
