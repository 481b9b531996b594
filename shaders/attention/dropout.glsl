// Which weights dropout keeps. Each pass draws the bits again, from the place of the weight.
#ifndef VKT_ATTENTION_DROPOUT
#define VKT_ATTENTION_DROPOUT

#include "random/random.glsl"

// Four neighbouring keys share a block.
uvec4 dropout_block(uvec2 seed, uint head, uint query, uint key) {
    return philox(uvec4(key >> 2, query, head, 0), seed);
}

uint dropout_word(uvec4 block, uint key) {
    uvec2 pair = mix(block.xy, block.zw, bvec2(key & 2u));
    return mix(pair.x, pair.y, bool(key & 1u));
}

#endif
