"""From GLSL to SPIR-V: glslang, and the cache on disk."""
