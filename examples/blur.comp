// blur.comp: one pass of a separable blur
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(local_size_x_id = 0, local_size_y_id = 1) in;  // so that a call can choose another
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2, rgba8) writeonly uniform image2D blurred;
layout(push_constant) uniform Push { ivec2 direction; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(blurred);
    if (pixel.x >= size.x || pixel.y >= size.y) return;
    int radius = weights.length() / 2;
    vec4 sum = vec4(0);
    for (int i = -radius; i <= radius; i++) {
        ivec2 neighbour = pixel + i * direction;
        sum += weights[radius + i] * textureLod(picture, (neighbour + 0.5) / size, 0);
    }
    imageStore(blurred, pixel, sum);
}
