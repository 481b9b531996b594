// Some rows of the eigenvectors of a triangular matrix, by back substitution. An invocation takes a
// column of `vectors`, which starts as the identity, and shrinks it whenever it has grown.

#include "linalg/spectral/scaled.glsl"

PARAMETER(uint, matrix_count);
PARAMETER(Divisor, order);
PARAMETER(uint, pitch);
PARAMETER(uvec2, rows);  // the first, and the one after the last

uint matrix, column;

VALUE triangle(uint i, uint j) { return decode(load_work((matrix * order().value + i) * pitch() + j)); }
uint vector_at(uint i) { return (matrix * order().value + i) * order().value + column; }
VALUE vector(uint i) { return decode(load_vectors(vector_at(i))); }

void main() {
    matrix = divide(invocation_number(), order(), column);
    if (matrix >= matrix_count()) return;
    VALUE eigenvalue = triangle(column, column);
    REAL least_gap = max(EPSILON * sum_of_parts(eigenvalue), NEGLIGIBLE);

    for (uint after = min(rows().y, column); after > rows().x; after--) {
        uint row = after - 1u;
        VALUE sum = VALUE(0), gap = eigenvalue - triangle(row, row);
        for (uint i = after; i <= column; i++) sum = multiply_add(triangle(row, i), vector(i), sum);
        VALUE x = m_divide(sum, sum_of_parts(gap) < least_gap ? from_real(-least_gap) : gap);
        store_vectors(vector_at(row), encode(x));
        if (greater_part(x) > 256) {
            REAL factor = 1 / greater_part(x);
            for (uint i = row; i <= column; i++) store_vectors(vector_at(i), encode(vector(i) * factor));
        }
    }
}
