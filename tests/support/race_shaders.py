"""Shaders with races and without. `//!` marks the lines that a report must name."""

RACE, UNWRITTEN = "has a race on shared ", "reads shared "
BARRIER, BUFFER = "only part of workgroup", r"has a race on y\[\d+\] in binding 0"

# A pattern for the message, or None where there is no fault, and the shader.
SHADERS = {
    "write_then_read": (RACE + r"s\[\d+\] in workgroup \([01], 0, 0\)", """
        s[i] = i; //!
        y[g] = s[63 - i]; //!"""),
    "read_then_write": (RACE, """
        s[i] = i;
        barrier();
        uint v = s[63 - i]; //!
        s[i] = v; //!
        barrier();
        y[g] = s[0];"""),
    "one_reader_writes": (RACE + r"s\[0\].*\(0, 0, 0\) writes", """
        s[i] = i;
        barrier();
        y[g] = s[0]; //!
        if (i == 0) s[0] = 5; //!"""),
    "memory_barrier_alone": (RACE, """
        s[i] = i; //!
        memoryBarrierShared();
        y[g] = s[i ^ 1]; //!"""),
    "different_values": ("different values", "s[0] = i; barrier(); y[g] = s[0]; //!"),
    "equal_values": (None, "s[0] = 7; y[0] = 7; barrier(); y[1 + g] = s[0];"),
    "one_of_two_values_is_equal": ("different values", """
        if (i == 9) for (uint k = 1; k < 3; k++) s[0] = k; //!
        if (i == 40) s[0] = 2; //!
        barrier();
        y[g] = s[0];"""),
    "reduction": (None, """
        s[i] = i;
        for (uint n = 32; n > 0; n /= 2) { barrier(); if (i < n) s[i] += s[i + n]; }
        if (i == 0) y[gl_WorkGroupID.x] = s[0];"""),
    "components": (None, """
        shared uvec4 v[32];
        void main() {
            if (i < 32) v[i].xy = uvec2(i); else v[i - 32].zw = uvec2(i);
            uvec2 own = i < 32 ? v[i].yx : v[i - 32].wz;
            barrier();
            uvec4 whole = v[i / 2];
            y[g] = own.x + whole.x + whole.w;
        }"""),
    "whole_struct": (RACE + r"p\.b\[2\]\.y", """
        struct P { uint a; uvec2 b[3]; mat2 m; };
        shared P p;
        void main() {
            if (i == 0) p = P(1, uvec2[](uvec2(1), uvec2(2), uvec2(3)), mat2(1));
            barrier();
            if (i == 3) p.b[2].y = 9; //!
            if (i == 50) { P q = p; y[g] = q.b[y[g] % 3].y; } //!
        }"""),
    "called_functions": (RACE, """
        void put(uint at) {
            s[at] = at; //!
        }
        uint get(uint at) {
            return s[at]; //!
        }
        void main() {
            put(i);
            y[g] = get(i ^ 32);
        }"""),
    "atomics": (None, """
        s[i] = 0; barrier(); atomicAdd(s[i % 3], 1); barrier(); atomicAdd(y[i], s[i]);"""),
    "atomic_and_read": (RACE + ".*atomically", """
        s[i] = 0;
        barrier();
        atomicAdd(s[0], 1); //!
        y[g] = s[0]; //!"""),
    "atomic_on_unwritten": (UNWRITTEN + r"s\[1\]", """
        atomicAdd(s[1], 1); //!
        barrier();
        y[g] = s[1]; //!"""),
    "subgroup_barrier": (None, """
        uint at = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
        s[at] = i;
        if (at % 4 < 2) subgroupBarrier();
        subgroupBarrier();
        y[g] = s[at ^ 1];
        subgroupBarrier();
        s[at] = 0;"""),
    "subgroup_barrier_between_subgroups": (RACE, """
        if (gl_SubgroupID == 0 && subgroupElect()) s[0] = 1; //!
        subgroupBarrier();
        y[g] = s[0]; //!""", 128),
    "unwritten": (UNWRITTEN + r"s\[63\], which nothing", """
        if (i < 63) s[i] = i;
        barrier();
        uint v = s[i]; //!
        v = v * 2 + 1;
        y[g] = v; //!"""),
    "unwritten_in_one_workgroup": (r"nothing in workgroup \(1, 0, 0\)", """
        if (g < 64) s[i] = i;
        y[g] = s[i]; //!"""),
    "unwritten_through_a_reduction": (UNWRITTEN + r"s\[40\]", """
        void add(inout uint a, uint b) { a += b; }
        void main() {
            if (i != 40) s[i] = i;
            barrier();
            uint sum[2] = uint[](0, 0);
            add(sum[y[g] & 1], s[63 - i]); //!
            barrier();
            s[i] = sum[0] + sum[1];
            barrier();
            y[g] = s[i ^ 1]; //!
        }"""),
    "unwritten_in_a_comparison": (UNWRITTEN, """
        uint most = 0xffffffffu;
        if (s[i] > most - y[g]) most = 1; //!
        y[g] = most; //!"""),
    "unwritten_decides_a_store": (UNWRITTEN, """
        if (s[i] == 12345) //!
            y[g] = 1;"""),
    "unwritten_is_printed": (UNWRITTEN, 'if (g == 0) printf("%u", s[3]); //!'),
    "unwritten_decides_a_printf": (UNWRITTEN, 'if (s[3] == 12345) printf("odd"); //!'),
    "unwritten_index": (UNWRITTEN, "y[g] = y[256 + s[i] % 64]; //!"),
    "unwritten_trip_count": (UNWRITTEN, "for (uint k = 0; k < s[0] % 4; k++) y[g]++; //!"),
    "unused_padding": (None, """
        float inverse(float x) { if (x == 0) return 0; return 1 / x; }
        void main() {
            if (i < 40) s[i] = i;
            barrier();
            uvec2 both = uvec2(s[i % 40], s[i]) + 1;
            float v = s[i] == 0 ? 0 : inverse(s[i]);
            barrier();
            s[i] = uint(v);
            y[g] = both.x + (i < 40 ? both.y : 0) + both.y * uint(i < 40);
            if (i < 40) y[g] += s[i];
        }"""),
    "barrier_in_a_branch": (BARRIER + ".*ends without it", "if (i < 32) barrier(); //!"),
    "barrier_after_a_return": (BARRIER, """
        if (i == 5) return;
        s[i] = 1;
        barrier(); //!
        y[g] = s[63 - i];"""),
    "barriers_in_two_branches": (BARRIER + ".*instead", """
        if (i < 32) barrier(); //!
        else barrier(); //!"""),
    "barrier_through_two_calls": (BARRIER + ".*through this call", """
        void wait() {
            barrier(); //!
        }
        void main() {
            if (i < 32) wait(); //!
            else wait(); //!
        }"""),
    "trip_counts": (BARRIER, "for (uint k = 0; k < 1 + i / 16; k++) barrier(); //!"),
    "other_iterations": ("another iteration", """
        for (uint k = 0; k < 2; k++) if (k == i / 32) barrier(); //!"""),
    "uniform_branches": (None, """
        void wait() { barrier(); }
        void main() {
            for (uint k = 0; k < i; k++) if (y.length() == 0) wait();
            if (gl_WorkGroupID.x == 0) return;
            for (uint k = 0; k < 3; k++) { if (k == 1) continue; wait(); }
        }"""),
    "two_invocations": (BUFFER, "y[g / 2] = g; //!"),
    "two_workgroups": (BUFFER + r".*workgroup \(0, 0, 0\).*workgroup \(1, 0, 0\)", """
        if (i == 0) y[3] = g; //!"""),
    "last_values_are_equal": (BUFFER, """
        if (g == 64) for (uint k = 1; k < 3; k++) { y[0] = k; memoryBarrier(); } //!
        if (g == 1) y[0] = 2; //!"""),
    "update_in_lockstep": (BUFFER, """
        uint seen = y[gl_WorkGroupID.x];
        y[gl_WorkGroupID.x] = seen + 1; //!""", 2),
    "harmless_updates": (None, """
        uint seen = y[gl_WorkGroupID.x];
        barrier();
        y[gl_WorkGroupID.x] = seen + 1;
        if (y[2] == 0) y[2] = 1;
        y[3] |= 4;
        uint flag = y[6];
        if (flag == 0) flag = 1;
        y[6] = flag;
        y[4] += y[5];"""),
    "ordered_by_a_barrier": (None, "y[g] = i; barrier(); y[g ^ 33] = 100;"),
    "last_workgroup": (None, """
        y[1 + g] = g;
        memoryBarrierBuffer();
        barrier();
        if (i == 0) s[0] = atomicAdd(y[0], 1);
        barrier();
        if (s[0] == gl_NumWorkGroups.x - 1) { y[0] = 0; y[1 + i] = 1000; y[65 + i] = 1000; }"""),
    "try_lock": (None, """
        if (atomicCompSwap(y[0], 0, 1) == 0) {
            memoryBarrierBuffer();
            y[1] = g;
            memoryBarrierBuffer();
            atomicExchange(y[0], 0);
        }"""),
    "unrelated_counter": (BUFFER, """
        uint at = atomicAdd(y[0], 1);
        if (at < 200) y[2 + at] = g;
        y[1] = g; //!
        memoryBarrierBuffer();"""),
}  # fmt: skip
