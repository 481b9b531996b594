// Which weights dropout keeps. Each pass draws the bits again, from the place of the weight.
#ifndef VKT_ATTENTION_DROPOUT
#define VKT_ATTENTION_DROPOUT

#include "random/random.glsl"

// Four neighbouring keys share a block.
uvec4 dropout_block(uvec2 seed, uint head, uint query, uint key) {
    return philox(uvec4(key >> 2, query, head, 0), seed);
}

uint dropout_word(uvec4 block, uint key) {
    uvec2 pair = (key & 2u) == 0u ? block.xy : block.zw;
    return (key & 1u) == 0u ? pair.x : pair.y;
}

#endif
