// A workgroup takes a row, except in sum_columns.

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
}

var<workgroup> partial: array<f32, GROUP>;

fn group_sum(t: Thread, value: vec4f) -> f32 {
    var total = subgroupAdd(value.x + value.y + value.z + value.w);
    if t.subgroups > 1 {
        partial[t.subgroup] = total;
        workgroupBarrier();
        total = 0;
        for (var i = 0u; i < t.subgroups; i++) { total += partial[i]; }
        workgroupBarrier();
    }
    return total;
}

fn group_max(t: Thread, value: f32) -> f32 {
    var top = subgroupMax(value);
    if t.subgroups > 1 {
        partial[t.subgroup] = top;
        workgroupBarrier();
        for (var i = 0u; i < t.subgroups; i++) { top = max(top, partial[i]); }
        workgroupBarrier();
    }
    return top;
}

@compute @workgroup_size(GROUP)
fn sum_rows(t: Thread) {
    var sum = vec4f();
    for (var i = t.index; i < WIDTH; i += GROUP) { sum += a4[t.group.x * WIDTH + i]; }
    let total = group_sum(t, sum);
    if t.index == 0 { result[t.group.x] = total; }
}

// A thread adds up a slice of ROWS rows.
@compute @workgroup_size(GROUP)
fn sum_columns(@builtin(global_invocation_id) id: vec3u) {
    var sum = vec4f();
    for (var i = 0u; i < ROWS; i++) { sum += a4[(id.y * ROWS + i) * WIDTH + id.x]; }
    result4[id.y * WIDTH + id.x] = sum;
}

@compute @workgroup_size(GROUP)
fn matmul_vector(t: Thread) {
    var sum = vec4f();
    for (var i = t.index; i < WIDTH; i += GROUP) { sum += a4[t.group.x * WIDTH + i] * b4[i]; }
    let total = group_sum(t, sum);
    if t.index == 0 { result[t.group.x] = total; }
}

// The maximum and the sum are found in one pass: the sum is rescaled as the maximum grows.
@compute @workgroup_size(GROUP)
fn softmax(t: Thread) {
    let row = t.group.x * WIDTH;
    var top = -3e38f;
    var sum = vec4f();
    for (var i = t.index; i < WIDTH; i += GROUP) {
        let x = a4[row + i];
        let higher = max(top, max(max(x.x, x.y), max(x.z, x.w)));
        sum = sum * exp(top - higher) + exp(x - higher);
        top = higher;
    }
    let highest = group_max(t, top);
    let scale = 1 / group_sum(t, sum * exp(top - highest));
    for (var i = t.index; i < WIDTH; i += GROUP) {
        result4[row + i] = exp(a4[row + i] - highest) * scale;
    }
}

@compute @workgroup_size(GROUP)
fn layer_norm(t: Thread) {
    let row = t.group.x * WIDTH;
    var sum = vec4f();
    var squares = vec4f();
    for (var i = t.index; i < WIDTH; i += GROUP) {
        let x = a4[row + i];
        sum += x;
        squares += x * x;
    }
    let mean = group_sum(t, sum) / f32(COLUMNS);
    let scale = inverseSqrt(group_sum(t, squares) / f32(COLUMNS) - mean * mean + EPSILON);
    for (var i = t.index; i < WIDTH; i += GROUP) {
        result4[row + i] = (a4[row + i] - mean) * scale * b4[i] + c4[i];
    }
}
