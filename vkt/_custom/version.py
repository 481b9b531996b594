"""One version of a `Kernel`. Its pipelines go when it does."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from .builds import Build, remember
from .constants import pack_spec
from .signature import Signature

_MOST_SIGNATURES = 64


class Version:
    def __init__(
        self, name: str, origin: str | Path | bytes, defines: Mapping[str, object] | None
    ) -> None:
        self.build = Build(name, origin, defines)
        self._signatures: dict[Hashable, Signature] = {}

    def signature(self, spec: Any) -> Signature:
        packed = () if spec is None else pack_spec(self.build.reflection.spec, spec)
        return self._signatures.get(packed) or remember(
            self._signatures, packed, Signature(self.build, dict(packed)), _MOST_SIGNATURES
        )
