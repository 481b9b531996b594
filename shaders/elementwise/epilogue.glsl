// What takes the place of a kernel's stores, to put its result through an expression on the way.
// The result fills a storage, so an element's position there is its number in the epilogue's loop.
// elementwise/epilogue.py defines the EPILOGUE_ macros. Names here keep clear of any kernel's.

CONSTANT(int, EPILOGUE_RANK) = 1;
// Chunks up to this long lie along the innermost axis.
CONSTANT(int, EPILOGUE_RUN) = 0;
PARAMETER(uint, epilogue_start);  // what the dispatch counts the result's positions from
PARAMETER(uint, epilogue_size);
PARAMETER_ARRAY(uint, first_position_epilogue, EPILOGUE_OPERANDS);
PARAMETER_ARRAY(uint, axis_strides_epilogue, EPILOGUE_RANK * EPILOGUE_OPERANDS);
PARAMETER_ARRAY(Divisor, axis_size_epilogue, EPILOGUE_RANK - 1);

// The clamp is for a texel's padding, and for lavapipe's loads where no invocation is active.
void find_epilogue_positions(uint at, out uint positions[EPILOGUE_OPERANDS]) {
    uint number = min(epilogue_start() + at, epilogue_size() - 1u);
    [[unroll]] for (int k = 0; k < EPILOGUE_OPERANDS; k++) positions[k] = first_position_epilogue(k);
    [[unroll]] for (int axis = 0; axis < EPILOGUE_RANK; axis++) {
        uint index = number;
        if (axis + 1 < EPILOGUE_RANK) number = divide(number, axis_size_epilogue(axis), index);
        [[unroll]] for (int k = 0; k < EPILOGUE_OPERANDS; k++) {
            positions[k] += index * axis_strides_epilogue(axis * EPILOGUE_OPERANDS + k);
        }
    }
}

void store_through_epilogue(uint at, EPILOGUE_BITS result) {
    uint positions[EPILOGUE_OPERANDS];
    find_epilogue_positions(at, positions);
#define EPILOGUE_LOAD(name, k) load_##name(positions[k])
#define EPILOGUE_STORE(name, k) store_##name(positions[k], bits_##name);
    EPILOGUE_COMPUTE(EPILOGUE_LOAD);
    EPILOGUE_OUTPUTS(EPILOGUE_STORE)
}

// Return how far apart a chunk's elements are, and how many of them are no padding.
#ifdef EPILOGUE_OF_TEXTURE
PARAMETER(Divisor, packed_stride_epilogue);
PARAMETER(Divisor, packed_size_epilogue);

uvec2 epilogue_chunk_shape(uint at, int count) {
    uint lane, unused;
    divide(divide(at, packed_stride_epilogue(), unused), packed_size_epilogue(), lane);
    return uvec2(packed_stride_epilogue().value, packed_size_epilogue().value - lane);
}
#else
uvec2 epilogue_chunk_shape(uint at, int count) { return uvec2(1, count); }
#endif

#define EPILOGUE_FETCH(name, k) \
    uvec4 chunk_##name = uvec4(0); \
    if (in_chunks_##name(count)) chunk_##name = load_chunk_##name(firsts[k], count);
#define EPILOGUE_CLEAR(name, k) uvec4 chunk_##name = uvec4(0);
#define EPILOGUE_GET(name, k) \
    (in_chunks_##name(count) ? extract_##name(chunk_##name, i) : load_##name(positions[k]))
#define EPILOGUE_PUT(name, k) \
    if (i < shape.y) { \
        if (in_chunks_##name(count)) insert_##name(chunk_##name, i, bits_##name); \
        else store_##name(positions[k], bits_##name); \
    }
#define EPILOGUE_FLUSH(name, k) \
    if (in_chunks_##name(count)) store_chunk_##name(firsts[k], count, chunk_##name);

void store_chunk_through_epilogue(uint at, int count, uvec4 chunk) {
    uint firsts[EPILOGUE_OPERANDS], positions[EPILOGUE_OPERANDS];
    find_epilogue_positions(at, firsts);
    uvec2 shape = epilogue_chunk_shape(at, count);
    EPILOGUE_INPUTS(EPILOGUE_FETCH)
    EPILOGUE_OUTPUTS(EPILOGUE_CLEAR)
    [[unroll]] for (int i = 0; i < count; i++) {
        if (count > EPILOGUE_RUN) find_epilogue_positions(at + i * shape.x, positions);
        else [[unroll]] for (int k = 0; k < EPILOGUE_OPERANDS; k++) {
            positions[k] = firsts[k] + i * axis_strides_epilogue(k);
        }
        EPILOGUE_BITS result = EPILOGUE_EXTRACT(chunk, i);
        EPILOGUE_COMPUTE(EPILOGUE_GET);
        EPILOGUE_OUTPUTS(EPILOGUE_PUT)
    }
    EPILOGUE_OUTPUTS(EPILOGUE_FLUSH)
}
