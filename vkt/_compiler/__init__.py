"""From GLSL to SPIR-V, and what SPIR-V declares and needs. Nothing here opens a device."""
