"""The pipelines of vkt's own kernels, cached by shader and specialization constants."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias
from weakref import ref

from .api import Handle
from .deletion import DeletionQueue, OwnedHandles
from .pipeline_cache import PipelineCache
from .pipelines import PUSH_BYTES, LayoutBinding, Pipeline, create_layouts, create_pipeline

# Kept alive while unused, for a kernel or a jitted function that is made anew in a loop.
_MAX_RECENT = 32
# Past this many, cached plans are evicted so that their pipelines can be freed.
_MAX_ALIVE = 512

_Key: TypeAlias = tuple[bytes, tuple[int, ...]]  # SPIR-V and constants


class BuiltinPipelines:
    """A pipeline lives as long as a plan has it, since one takes 2.5 MiB on lavapipe.

    It takes no lock. If two threads make the same pipeline, each is freed with its last user.
    """

    def __init__(self, deletion_queue: DeletionQueue, cache: PipelineCache) -> None:
        self._deletion_queue, self.cache = deletion_queue, cache
        self._layouts: dict[int, tuple[Handle, Handle, OwnedHandles]] = {}
        # A WeakValueDictionary would run Python code as one is freed, where a Ctrl-C is lost.
        self._pipelines: dict[_Key, ref[Pipeline]] = {}
        self._recent: dict[Pipeline, None] = {}  # oldest first
        self.surplus = 0  # those made while too many were alive, since plans were last dropped

    def get(
        self,
        name: str,
        source: str,
        spirv: bytes,
        constants: tuple[int, ...],
        images: int,
        *,
        full_subgroups: bool = False,
    ) -> Pipeline:
        """Constant `i` has the id `i`; `images` counts the storage images, bindings 0, 1, …."""
        known = self._pipelines.get((spirv, constants))
        found = known() if known else None
        if found is None:
            self._forget_freed()
            self.surplus += len(self._pipelines) >= _MAX_ALIVE
            owned = OwnedHandles(self._deletion_queue)
            layout, set_layouts, _ = self._layouts.get(images) or self._new_layout(images)
            words = {i: value.to_bytes(4, "little") for i, value in enumerate(constants)}
            handle = create_pipeline(
                self.cache, name, spirv, "main", words, layout, full_subgroups=full_subgroups
            )
            owned.adopt("Pipeline", handle)
            found = Pipeline(handle, layout, set_layouts, name, source, owned)
            self._pipelines[spirv, constants] = ref(found)
        self._keep(found)
        if found.name != name:  # two kernels may have the same code
            return replace(found, name=name, source=source, owner=found)
        return found

    def _forget_freed(self) -> None:
        for key, known in self._pipelines.copy().items():
            if known() is None:
                self._pipelines.pop(key, None)

    def _keep(self, pipeline: Pipeline) -> None:
        recent = self._recent
        recent.pop(pipeline, None)
        recent[pipeline] = None
        for oldest in list(recent)[:-_MAX_RECENT]:
            recent.pop(oldest, None)

    def _new_layout(self, images: int) -> tuple[Handle, Handle, OwnedHandles]:
        owned = OwnedHandles(self._deletion_queue)
        bindings = [LayoutBinding(0, number, "storage image") for number in range(images)]
        layouts = create_layouts(owned.create, bindings, PUSH_BYTES)
        return self._layouts.setdefault(images, (*layouts, owned))
