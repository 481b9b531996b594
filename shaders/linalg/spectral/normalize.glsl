// Undoes the balancing and the permutation of eigenvectors, and gives each the length 1 and a real
// greatest element. An invocation takes a column.

PARAMETER(Divisor, order);
// Then real eigenvalues get real vectors, and the second of a pair the first one's conjugate.
PARAMETER(bool, is_real);

uint source;

VALUE unbalanced(uint row) { return get_vectors(row, source) * decode_real(bits_scales(0, row)); }

void main() {
    uint column, n = order().value;
    if (!take_task(divide(invocation_number(), order(), column))) return;
    REAL height = is_real() ? get_work(column, column).y : 1;
    source = column - uint(height < 0);

    uint peak = 0u;
    REAL greatest = REAL(0), squares = REAL(0);
    for (uint row = 0u; row < n; row++) {
        REAL size = modulus(unbalanced(row));
        if (size > greatest) greatest = size, peak = row;
    }
    VALUE inverse = m_reciprocal(unbalanced(peak));
    for (uint row = 0u; row < n; row++) {
        VALUE x = times(unbalanced(row), inverse);
        squares += height == 0 ? x.x * x.x : squared_modulus(x);
    }
    REAL factor = quotient(REAL(height == 0 && inverse.x < 0 ? -1 : 1), m_sqrt(squares));
    for (uint row = 0u; row < n; row++) {
        VALUE x = factor * (row == peak ? from_real(REAL(1)) : times(unbalanced(row), inverse));
        x = height == 0 || row == peak ? from_real(x.x) : height < 0 ? conj(x) : x;
        set_result(bits_permutation(0, row).x, column, x);
    }
}
