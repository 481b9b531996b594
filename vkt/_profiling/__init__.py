"""What the device does and how long it takes: profiles, benchmarks, tuning, shaders' sources."""
