#version 450
// The naive product of two SIDE by SIDE matrices: one sum a thread, straight from memory.

layout(local_size_x = LOCAL_X, local_size_y = LOCAL_Y) in;
layout(binding = 0) readonly restrict buffer Left { float left[]; };
layout(binding = 1) readonly restrict buffer Right { float right[]; };
layout(binding = 2) writeonly restrict buffer Result { float result[]; };

void main() {
    uint column = gl_GlobalInvocationID.x;
    uint row = gl_GlobalInvocationID.y;
    float sum = 0.0;
    for (uint k = 0; k < SIDE; k++) sum += left[row * SIDE + k] * right[k * SIDE + column];
    result[row * SIDE + column] = sum;
}
