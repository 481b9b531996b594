"""The functions of `vkt.nn`, in the chapters of `torch.nn.functional`.

One that has a kernel of its own has its derivative beside it, through `differentiable`.
"""
