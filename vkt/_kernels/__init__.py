"""From operands to commands. A kernel takes its destination, and never sees a `vTensor`."""
