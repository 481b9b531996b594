#version 450
// Interleaves the four planes of each image, PIXELS long: one pixel a thread.

layout(local_size_x = LOCAL_X, local_size_y = LOCAL_Y) in;
layout(binding = 0) readonly restrict buffer Source { float source[]; };
layout(binding = 1) writeonly restrict buffer Result { vec4 result[]; };

void main() {
    uint pixel = gl_GlobalInvocationID.x;
    uint image = gl_GlobalInvocationID.y;
    uint first = image * 4 * PIXELS + pixel;
    result[image * PIXELS + pixel] = vec4(
        source[first], source[first + PIXELS], source[first + 2 * PIXELS], source[first + 3 * PIXELS]);
}
