#version 450
// The plain transpose of a ROWS by COLUMNS matrix: one element a thread.

layout(local_size_x = LOCAL_X, local_size_y = LOCAL_Y) in;
layout(binding = 0) readonly restrict buffer Source { float source[]; };
layout(binding = 1) writeonly restrict buffer Result { float result[]; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    uint column = gl_GlobalInvocationID.y;
    result[column * ROWS + row] = source[row * COLUMNS + column];
}
