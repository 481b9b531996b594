// One operand of epilogue.glsl.

// Up to this many elements, a chunk of the result is one chunk of this operand too.
CONSTANT(int, NAMED(CHUNK_)) = 0;

bool NAMED(in_chunks_)(int count) {
    return count <= NAMED(CHUNK_) && (T_KIND != BUFFER || count * T_BYTES >= 4);
}
