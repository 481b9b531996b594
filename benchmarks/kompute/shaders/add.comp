#version 450
// The plain sum of two arrays, seen as rows of WIDTH: one element a thread.

layout(local_size_x = LOCAL_X, local_size_y = LOCAL_Y) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };

void main() {
    uint i = gl_GlobalInvocationID.y * WIDTH + gl_GlobalInvocationID.x;
    result[i] = a[i] + b[i];
}
