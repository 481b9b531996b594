"""The layers of neural networks, with the signatures of `torch.nn.functional`.

Each takes buffers and textures, in float32, float16 and bfloat16, and has a derivative for
`vkt.grad`.
"""

from ._interop.public_names import publish as _publish
from ._nn.activations import *
from ._nn.attention import *
from ._nn.blocks import *
from ._nn.convolution import *
from ._nn.dropout import *
from ._nn.embedding import *
from ._nn.linear import *
from ._nn.losses import *
from ._nn.normalization import *
from ._nn.padding import *
from ._nn.pooling import *
from ._nn.power_pooling import *
from ._nn.resampling import *
from ._nn.unpooling import *
from ._nn.warping import *

__all__ = [name for name in globals() if not name.startswith("_")]

_publish(globals(), __all__)
