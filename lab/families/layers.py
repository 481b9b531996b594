"""Activations, norms and losses, as `jit` fuses them."""

import vkt
from lab.case import case, tensor


@case()
def error_function() -> None:
    vkt.erf(tensor(2**24))
    vkt.jit(vkt.nn.gelu)(tensor(2**24, dtype="float16"))


@case()
def layer_norm_and_its_gradient() -> None:
    def loss(x: vkt.vTensor, weight: vkt.vTensor) -> vkt.vTensor:
        return (vkt.nn.layer_norm(x, 1024, weight) * x).sum()

    vkt.jit(vkt.grad(loss))(tensor(4096, 1024), tensor(1024))
