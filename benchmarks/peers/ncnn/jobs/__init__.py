"""Jobs that are no workloads, since no other peer has them."""
