// Stands for GL_NV_cooperative_matrix in shaders/attention/cooperative.glsl, so that any driver runs
// the shapes and subgroup sizes of GPUs. A factor is only its place in shared memory, which is read
// when it is multiplied. Each invocation holds up to 8 of the sums, in an order of no use.

#define MatrixA uvec3
#define MatrixB uvec3
#define Sums mat2x4
#define gl_SubgroupID (gl_LocalInvocationID.x / SUBGROUP)
#define coopMatLoadNV(matrix, memory, at, pitch, by_columns) load_matrix(matrix, at, pitch, by_columns)
#define coopMatStoreNV(matrix, memory, at, pitch, by_columns) store_sums(matrix, at, pitch)
#define f16vec2 vec2
#define packFloat2x16 packHalf2x16

const int HELD = M * N / int(SUBGROUP);

// The row and the column of a sum. Whole runs belong to one invocation.
uvec2 place_of(int n) {
    uint element = (gl_LocalInvocationID.x * 5u + 3u) % SUBGROUP * HELD + n;
    return uvec2(element / N, element % N);
}

void load_matrix(out uvec3 matrix, uint at, uint pitch, bool by_columns) {
    matrix = uvec3(at, pitch, by_columns);
}

void load_matrix(out mat2x4 sums, uint at, uint pitch, bool by_columns) {
    sums = mat2x4(0);
    for (int n = 0; n < HELD; n += 4) {
        sums[n / 4] = uintBitsToFloat(runs[at + place_of(n).x * pitch + place_of(n).y / 4u]);
    }
}

void store_sums(mat2x4 sums, uint at, uint pitch) {
    for (int n = 0; n < HELD; n += 4) {
        runs[at + place_of(n).x * pitch + place_of(n).y / 4u] = floatBitsToUint(sums[n / 4]);
    }
}

float factor_at(uvec3 matrix, uint row, uint column) {
    uvec2 place = matrix.z != 0u ? uvec2(column, row) : uvec2(row, column);
    uvec4 run = runs[matrix.x + place.x * matrix.y + place.y / 8u];
    return unpackHalf2x16(run[place.y % 8u / 2u])[place.y % 2u];
}

mat2x4 coopMatMulAddNV(uvec3 a, uvec3 b, mat2x4 sums) {
    [[dont_unroll]] for (int n = 0; n < HELD; n++) {
        float sum = 0.0;
        [[dont_unroll]] for (uint k = 0u; k < K; k++) {
            sum += factor_at(a, place_of(n).x, k) * factor_at(b, k, place_of(n).y);
        }
        sums[n / 4][n % 4] += sum;
    }
    return sums;
}
