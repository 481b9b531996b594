// The transposed input is ROWS by COLUMNS.

const HEIGHT = ROWS / 4;

fn store_block(i: u32, stride: u32, block: mat4x4f) {
    result4[i] = block[0];
    result4[i + stride] = block[1];
    result4[i + 2 * stride] = block[2];
    result4[i + 3 * stride] = block[3];
}

fn a_block(i: u32, stride: u32) -> mat4x4f {
    return mat4x4f(a4[i], a4[i + stride], a4[i + 2 * stride], a4[i + 3 * stride]);
}

fn b_block(i: u32, stride: u32) -> mat4x4f {
    return mat4x4f(b4[i], b4[i + stride], b4[i + 2 * stride], b4[i + 3 * stride]);
}

@compute @workgroup_size(8, 8)
fn transpose_blocks(@builtin(global_invocation_id) id: vec3u) {
    store_block(id.y * ROWS + id.x, HEIGHT, transpose(a_block(id.x * COLUMNS + id.y, WIDTH)));
}

@compute @workgroup_size(8, 8)
fn add_transposed(@builtin(global_invocation_id) id: vec3u) {
    let i = id.y * ROWS + id.x;
    store_block(i, HEIGHT, a_block(i, HEIGHT) + transpose(b_block(id.x * COLUMNS + id.y, WIDTH)));
}

// Four planes of COLUMNS pixels become one of four channels.
@compute @workgroup_size(GROUP)
fn interleave(@builtin(global_invocation_id) id: vec3u) {
    store_block(id.y * COLUMNS + 4 * id.x, 1, transpose(a_block(id.y * COLUMNS + id.x, WIDTH)));
}

var<workgroup> tile: array<array<f32, 33>, 32>;  // padded against bank conflicts

@compute @workgroup_size(32, 8)
fn transpose_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) t: vec3u) {
    let corner = 32 * group.xy;
    for (var y = t.y; y < 32; y += 8) {
        tile[y][t.x] = a[(corner.x + y) * COLUMNS + corner.y + t.x];
    }
    workgroupBarrier();
    for (var y = t.y; y < 32; y += 8) {
        result[(corner.y + y) * ROWS + corner.x + t.x] = tile[t.x][y];
    }
}
