// A thread keeps 8 rows by 4 columns of the result, as two matrices of rows.

const DEPTH = INNER / 4;

@compute @workgroup_size(8, 8)
fn matmul_blocks(@builtin(global_invocation_id) id: vec3u) {
    var upper = mat4x4f();
    var lower = mat4x4f();
    for (var k = 0u; k < DEPTH; k++) {
        let right = b_block(k * COLUMNS + id.x, WIDTH);
        upper += right * a_block(8 * id.y * DEPTH + k, DEPTH);
        lower += right * a_block((8 * id.y + 4) * DEPTH + k, DEPTH);
    }
    store_block(8 * id.y * WIDTH + id.x, WIDTH, upper);
    store_block((8 * id.y + 4) * WIDTH + id.x, WIDTH, lower);
}

// 64 by 32 of a, and 32 by 32 of b.
var<workgroup> left_tile: array<array<mat4x4f, 8>, 16>;
var<workgroup> right_tile: array<array<mat4x4f, 8>, 8>;

@compute @workgroup_size(8, 8)
fn matmul_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) t: vec3u) {
    var upper = mat4x4f();
    var lower = mat4x4f();
    for (var start = 0u; start < DEPTH; start += 8) {
        left_tile[2 * t.y][t.x] = a_block(8 * id.y * DEPTH + start + t.x, DEPTH);
        left_tile[2 * t.y + 1][t.x] = a_block((8 * id.y + 4) * DEPTH + start + t.x, DEPTH);
        right_tile[t.y][t.x] = b_block((start + t.y) * COLUMNS + id.x, WIDTH);
        workgroupBarrier();
        for (var k = 0u; k < 8; k++) {
            let right = right_tile[k][t.x];
            upper += right * left_tile[2 * t.y][k];
            lower += right * left_tile[2 * t.y + 1][k];
        }
        workgroupBarrier();
    }
    store_block(8 * id.y * WIDTH + id.x, WIDTH, upper);
    store_block((8 * id.y + 4) * WIDTH + id.x, WIDTH, lower);
}
