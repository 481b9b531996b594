@compute @workgroup_size(GROUP)
fn copy(@builtin(global_invocation_id) id: vec3u) {
    result4[id.x] = a4[id.x];
}

@compute @workgroup_size(GROUP)
fn add(@builtin(global_invocation_id) id: vec3u) {
    result4[id.x] = a4[id.x] + b4[id.x];
}

@compute @workgroup_size(GROUP)
fn accumulate(@builtin(global_invocation_id) id: vec3u) {
    result4[id.x] += a4[id.x];
}

@compute @workgroup_size(GROUP)
fn gelu(@builtin(global_invocation_id) id: vec3u) {
    let x = a4[id.x];
    result4[id.x] = 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
}

@compute @workgroup_size(16, 16)
fn stencil(@builtin(global_invocation_id) id: vec3u) {
    let i = id.y * COLUMNS + id.x;
    if id.x == 0 || id.y == 0 || id.x == COLUMNS - 1 || id.y == ROWS - 1 {
        result[i] = a[i];
    } else {
        result[i] = 0.25 * (a[i - COLUMNS] + a[i + COLUMNS] + a[i - 1] + a[i + 1]);
    }
}

// Four RGB pixels fill three words. b is the mean and c the deviation.
@compute @workgroup_size(GROUP)
fn preprocess(@builtin(global_invocation_id) id: vec3u) {
    let i = 3 * ((CROP_TOP + id.y) * WIDTH + (CROP_LEFT + CROP_SIDE) / 4 - 1 - id.x);
    let p = unpack4x8unorm(words[i]);
    let q = unpack4x8unorm(words[i + 1]);
    let r = unpack4x8unorm(words[i + 2]);
    let at = id.y * (CROP_SIDE / 4) + id.x;
    let plane = CROP_SIDE * CROP_SIDE / 4;
    result4[at] = (vec4(r.y, q.z, p.w, p.x) - b[0]) / c[0];
    result4[at + plane] = (vec4(r.z, q.w, q.x, p.y) - b[1]) / c[1];
    result4[at + 2 * plane] = (vec4(r.w, r.x, q.y, p.z) - b[2]) / c[2];
}
