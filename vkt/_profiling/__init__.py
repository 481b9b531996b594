"""What the device does and how long it takes: profiles, benchmarks, tuning, shaders' sources.

`tuning` and `workloads` choose among vkt's own kernels. For users' kernels, `searching` has
`vkt.tune` and `comparing` has `vkt.compare`; both run them in a `sandbox`, and time them by
`interleaving`.
"""
