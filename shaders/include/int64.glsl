// 64-bit integers as (low, high) words, which every device has. `mix` stands for `?:`, which
// would be a branch in each inlined copy, and slow to compile on SwiftShader.
#ifndef VKT_INT64
#define VKT_INT64

uvec2 add64(uvec2 a, uvec2 b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 negate64(uvec2 a) { return add64(~a, uvec2(1, 0)); }

bool below64(uvec2 a, uvec2 b) { return mix(a.y < b.y, a.x < b.x, a.y == b.y); }

// The shifts take any n >= 0. GLSL's own are undefined from 32 on.
uvec2 shift_left64(uvec2 a, int n) {
    int m = n & 31;
    uvec2 near = uvec2(a.x << m, a.y << m | a.x >> 1 >> 31 - m);
    return mix(uvec2(0, mix(0u, near.x, n < 64)), near, bvec2(n < 32));
}

uvec2 shift_right64(uvec2 a, int n) {
    int m = n & 31;
    uvec2 near = uvec2(a.x >> m | a.y << 1 << 31 - m, a.y >> m);
    return mix(uvec2(mix(0u, near.y, n < 64), 0), near, bvec2(n < 32));
}

// -1 for zero.
int top_bit64(uvec2 a) { return mix(findMSB(a.x), 32 + findMSB(a.y), a.y != 0u); }

#endif
