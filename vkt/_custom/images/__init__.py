"""Images, samplers and texel buffers as the arguments of users' kernels."""
