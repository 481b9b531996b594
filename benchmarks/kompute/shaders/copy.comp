#version 450
// A dense copy, four elements a thread, on a grid WIDTH threads across.

layout(local_size_x = LOCAL_X, local_size_y = LOCAL_Y) in;
layout(binding = 0) readonly restrict buffer Source { vec4 source[]; };
layout(binding = 1) writeonly restrict buffer Result { vec4 result[]; };

void main() {
    uint index = gl_GlobalInvocationID.y * WIDTH + gl_GlobalInvocationID.x;
    result[index] = source[index];
}
