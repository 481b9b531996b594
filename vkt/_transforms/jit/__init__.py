"""`vkt.jit`: traces a function into a graph, fuses that into few kernels, and replays them."""
