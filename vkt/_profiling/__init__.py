"""What the device does, and how long it takes: profiles, benchmarks and shaders' sources."""
