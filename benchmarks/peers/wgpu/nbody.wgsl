// ROWS bodies, with positions in a, velocities in b and masses in c.

fn body(i: u32) -> vec4f {
    return vec4(a[3 * i], a[3 * i + 1], a[3 * i + 2], c[i]);
}

fn pull(position: vec3f, other: vec4f) -> vec3f {
    let offset = other.xyz - position;
    let inverse = inverseSqrt(dot(offset, offset) + SOFTENING);
    return offset * (other.w * inverse * inverse * inverse);
}

fn advance(i: u32, position: vec3f, acceleration: vec3f) {
    for (var axis = 0u; axis < 3; axis++) {
        let velocity = b[3 * i + axis] + TIME_STEP * acceleration[axis];
        result[3 * i + axis] = position[axis] + TIME_STEP * velocity;
        result[3 * (ROWS + i) + axis] = velocity;
    }
}

@compute @workgroup_size(GROUP)
fn nbody(@builtin(global_invocation_id) id: vec3u) {
    let position = body(id.x).xyz;
    var acceleration = vec3f();
    for (var j = 0u; j < ROWS; j++) { acceleration += pull(position, body(j)); }
    advance(id.x, position, acceleration);
}

var<workgroup> bodies: array<vec4f, GROUP>;

@compute @workgroup_size(GROUP)
fn nbody_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    let position = body(id.x).xyz;
    var acceleration = vec3f();
    for (var start = 0u; start < ROWS; start += GROUP) {
        bodies[t] = body(start + t);
        workgroupBarrier();
        for (var j = 0u; j < GROUP; j++) { acceleration += pull(position, bodies[j]); }
        workgroupBarrier();
    }
    advance(id.x, position, acceleration);
}
