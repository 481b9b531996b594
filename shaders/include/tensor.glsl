// Access to one operand, whatever its item size and storage. Include it once for each, after defining:
//
//   T_NAME    what to add to the names below
//   T_BYTES   the item size
//   T_BITS    the type of an element's bits: uint (zero-extended), uvec2 or uvec4
//   T_PARAM   its first parameter: a buffer's address, a texture's packing, a scalar's bits
//   T_WRITTEN 1 if the shader stores to it
//   T_KIND    BUFFER, TEXTURE_2D, TEXTURE_3D, TEXTURE_2D_ARRAY, SCALAR or COUNTER;
//             a texture also has T_BINDING, counted from FIRST_BINDING, T_FORMAT and T_LANES
//
// Elements are named by position (see Geometry). It gives:
//
//   load_(position), store_(position, bits)
//   load_chunk_(position, count), store_chunk_(position, count, chunk)
//       `count` neighbours in one access. In a buffer they make 4, 8 or 16 bytes and are aligned to
//       that. In a texture they start a texel, and a store replaces the whole texel.
//   extract_(chunk, k), insert_(chunk, k, bits)    element k of a chunk
//   lead_(position, count)    how far a position is past the start of its chunk
//
// A texture's store_ rewrites the texel, so no two invocations of a dispatch may store to one texel.

#ifndef FIRST_BINDING
#define FIRST_BINDING 0
#endif

#define BUFFER 0
#define TEXTURE_2D 1
#define TEXTURE_3D 2
#define SCALAR 3
#define COUNTER 4
#define TEXTURE_2D_ARRAY 5

#if T_KIND == BUFFER

uvec2 NAMED(address_)(uint position) { return address(T_PARAM, position * T_BYTES); }

#if T_WRITTEN
#define T_SOURCE uvec2
#else
#define T_SOURCE Unwritten
#endif

T_BITS NAMED(load_)(uint position) {
    return JOIN(read, T_BYTES)(T_SOURCE(NAMED(address_)(position)));
}

uvec4 NAMED(load_chunk_)(uint position, int count) {
    T_SOURCE at = T_SOURCE(NAMED(address_)(position));
    if (count * T_BYTES == 4) return uvec4(read4(at), 0, 0, 0);
    if (count * T_BYTES == 8) return uvec4(read8(at), 0, 0);
    return read16(at);
}

#undef T_SOURCE

#if T_WRITTEN
void NAMED(store_)(uint position, T_BITS bits) {
    JOIN(write, T_BYTES)(NAMED(address_)(position), bits);
}

void NAMED(store_chunk_)(uint position, int count, uvec4 chunk) {
    uvec2 at = NAMED(address_)(position);
    if (count * T_BYTES == 4) write4(at, chunk.x);
    else if (count * T_BYTES == 8) write8(at, chunk.xy);
    else write16(at, chunk);
}

uint NAMED(lead_)(uint position, int count) { return position & uint(count - 1); }
#endif

#elif T_KIND == SCALAR

uvec4 NAMED(load_chunk_)(uint position, int count) {
    int wide = T_BYTES == 16 ? 2 : 0;
    return uvec4(param(T_PARAM), param(T_PARAM + 1), param(T_PARAM + wide), param(T_PARAM + wide + 1));
}

T_BITS NAMED(load_)(uint position) { return T_BITS(NAMED(load_chunk_)(position, 1)); }

#elif T_KIND == COUNTER

uvec2 NAMED(load_)(uint position) { return address(T_PARAM, position); }

uvec4 NAMED(load_chunk_)(uint position, int count) {
    return uvec4(NAMED(load_)(position), NAMED(load_)(position + 1u));
}

#else

#if T_KIND == TEXTURE_2D
#define T_IMAGE uimage2D
#define T_TEXEL(at) at.texel.xy
#elif T_KIND == TEXTURE_2D_ARRAY
#define T_IMAGE uimage2DArray
#define T_TEXEL(at) at.texel
#else
#define T_IMAGE uimage3D
#define T_TEXEL(at) at.texel
#endif

#if T_WRITTEN
layout(binding = FIRST_BINDING + T_BINDING, T_FORMAT) uniform T_IMAGE NAMED(image_);
#else
layout(binding = FIRST_BINDING + T_BINDING, T_FORMAT) uniform readonly T_IMAGE NAMED(image_);
#endif

TexelLane NAMED(locate_)(uint position) {
    return locate(position, T_PARAM, T_KIND == TEXTURE_2D, uint(T_LANES));
}

uint NAMED(load_)(uint position) {
    TexelLane at = NAMED(locate_)(position);
    uvec4 texel = imageLoad(NAMED(image_), T_TEXEL(at));
    uvec2 pair = at.lane < 2u ? texel.xy : texel.zw;
    return (at.lane & 1u) == 0u ? pair.x : pair.y;
}

uvec4 NAMED(load_chunk_)(uint position, int count) {
    return imageLoad(NAMED(image_), T_TEXEL(NAMED(locate_)(position)));
}

#if T_WRITTEN
void NAMED(store_)(uint position, uint bits) {
    TexelLane at = NAMED(locate_)(position);
#if T_LANES == 1
    uvec4 texel = uvec4(bits);
#else
    uvec4 texel = imageLoad(NAMED(image_), T_TEXEL(at));
    texel = mix(texel, uvec4(bits), equal(uvec4(at.lane), uvec4(0, 1, 2, 3)));
#endif
    imageStore(NAMED(image_), T_TEXEL(at), texel);
}

void NAMED(store_chunk_)(uint position, int count, uvec4 chunk) {
    imageStore(NAMED(image_), T_TEXEL(NAMED(locate_)(position)), chunk);
}

uint NAMED(lead_)(uint position, int count) { return NAMED(locate_)(position).lane; }
#endif

#undef T_IMAGE
#undef T_TEXEL

#endif

// The masks keep indices in range in code that specialization is about to remove.
#if T_KIND == BUFFER && T_BYTES < 4
uint NAMED(extract_)(uvec4 chunk, int k) {
    return bitfieldExtract(chunk[k * T_BYTES / 4 & 3], (k * T_BYTES & 3) * 8, T_BYTES * 8);
}
void NAMED(insert_)(inout uvec4 chunk, int k, uint bits) {
    chunk[k * T_BYTES / 4 & 3] |= bits << (k * T_BYTES & 3) * 8;
}
#elif T_BYTES <= 4
uint NAMED(extract_)(uvec4 chunk, int k) { return chunk[k & 3]; }
void NAMED(insert_)(inout uvec4 chunk, int k, uint bits) { chunk[k & 3] = bits; }
#elif T_BYTES == 8
uvec2 NAMED(extract_)(uvec4 chunk, int k) { return k == 0 ? chunk.xy : chunk.zw; }
void NAMED(insert_)(inout uvec4 chunk, int k, uvec2 bits) {
    chunk = k == 0 ? uvec4(bits, chunk.zw) : uvec4(chunk.xy, bits);
}
#else
uvec4 NAMED(extract_)(uvec4 chunk, int k) { return chunk; }
void NAMED(insert_)(inout uvec4 chunk, int k, uvec4 bits) { chunk = bits; }
#endif
