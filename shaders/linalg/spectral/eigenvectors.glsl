// Some rows of the eigenvectors of a triangular matrix, by back substitution. An invocation takes a
// column of `vectors`, which starts as the identity, and shrinks it whenever it has grown.

#include "linalg/spectral/scaled.glsl"

PARAMETER(Divisor, order);
PARAMETER(uvec2, rows);  // the first, and the one after the last

void main() {
    uint column;
    if (!take_task(divide(invocation_number(), order(), column))) return;
    VALUE eigenvalue = get_work(column, column);
    REAL least_gap = max(EPSILON * sum_of_parts(eigenvalue), NEGLIGIBLE);

    for (uint after = min(rows().y, column); after > rows().x; after--) {
        uint row = after - 1u;
        VALUE sum = VALUE(0), gap = eigenvalue - get_work(row, row);
        for (uint i = after; i <= column; i++)
            sum = multiply_add(get_work(row, i), get_vectors(i, column), sum);
        VALUE x = m_divide(sum, sum_of_parts(gap) < least_gap ? from_real(-least_gap) : gap);
        set_vectors(row, column, x);
        if (greater_part(x) > 256) {
            REAL factor = 1 / greater_part(x);
            for (uint i = row; i <= column; i++) set_vectors(i, column, get_vectors(i, column) * factor);
        }
    }
}
