"""The name by which `_tensor.capsules` imports `deletion.Finalizer`."""

from . import deletion

AtDeath = deletion.Finalizer
