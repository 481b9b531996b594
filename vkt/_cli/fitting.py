"""Whether `Kernel` could run a shader on a device, a profile or a lab GPU, as JSON and as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict

from .._compiler.reflection import reflect
from .._compiler.requirements import problems
from .._custom.compiled import CompiledShader
from .._custom.constants import unpack_spec
from .._custom.plain import PlainShader
from .._custom.specialization import Specialization
from .._custom.statistics import assess, name_of
from .._errors import Error, UnsupportedError
from .._lab.gpus import GPUS
from .._vulkan.capabilities import PROFILES, Features, Limits, features_of, restrict
from .._vulkan.device import Device
from .._vulkan.feature_names import KNOWN
from .._vulkan.shader_statistics import ShaderStatistics, figure_lines
from .._vulkan.target import Target
from .command import Report, named_device

_EVERY_FEATURE = features_of(KNOWN)
_NO_SIZES = "which no tag promises; check it on a device, or with --gpu"


class Fitting:
    """Takes a shader through the steps of a call, as far as they need no arguments."""

    def __init__(self, compiled: CompiledShader, constants: Mapping[int, bytes]) -> None:
        self.listings: list[tuple[str, str | None]] = []  # with a title for each
        self._refusals: list[Exception] = []
        try:
            self._shader = PlainShader.of(Specialization(compiled, constants))
        except (Error, TypeError, ValueError) as refusal:
            self._refusals.append(refusal)
            # It is never built, and serves to list a target's problems too.
            spec, lanes = (
                unpack_spec(compiled.reflection.spec, constants),
                compiled.options.subgroup_size,
            )
            self._shader = PlainShader(compiled.name, compiled.shader.spirv, {}, spec, [], 0, lanes)

    def everywhere(self) -> list[str]:
        """Return the problems that it has on every device."""
        limits, _ = PROFILES["minimum"]
        assert limits
        found = self._on_profile(limits, _EVERY_FEATURE)
        return self._listed(each for each in found if isinstance(each, UnsupportedError))

    def on_target(self, text: str | None, *, statistics: bool) -> Report:
        if text and (profile := profile_of(text)):
            found = [*self._on_profile(*profile)]
            if lanes := self._shader.subgroup_size:
                found.append(UnsupportedError(f"it asks for subgroup_size={lanes}, {_NO_SIZES}"))
            return self._check("+".join(Target(text).tags), None, found)
        device = named_device(text)
        found = [*self._shader.problems_on(device)]
        if statistics and not (found or self._refusals):
            return self._compiled_for(device)
        return self._check(str(device), device.name, found)

    def on_gpu(self, gpu: str) -> Report:
        check = self._check(gpu, GPUS[gpu], []) if self._refusals else self._compiled_for(gpu)
        return check | {"lab": True}

    def _on_profile(self, limits: Limits, features: Features) -> Iterable[Error]:
        spirv, spec = self._shader.spirv, self._shader.spec
        return problems(reflect(spirv, spec), limits, features, spirv=spirv, spec=spec)

    def _compiled_for(self, where: Device | str) -> Report:
        [found] = assess([self._shader], where)
        if isinstance(found, Error):
            raise found
        if told := found.statistics:
            self.listings.append((f"{where} ({told.gpu}, {told.driver})", told.listing))
        return self._check(str(where), name_of(where), found.problems, told)

    def _check(
        self,
        target: str,
        device: str | None,
        found: Iterable[Error],
        statistics: ShaderStatistics | None = None,
    ) -> Report:
        told = statistics and {k: v for k, v in asdict(statistics).items() if k != "listing"}
        check = {"target": target, "device": device, "problems": self._listed(found)}
        return check | {"lab": False, "statistics": told}

    def _listed(self, found: Iterable[Error]) -> list[str]:
        return list(dict.fromkeys(map(str, [*self._refusals, *found])))


def profile_of(text: str) -> tuple[Limits, Features] | None:
    """Return what bare tags allow. None means that the target needs a device to have limits."""
    if text.partition("+")[0].strip().lower() not in PROFILES:
        return None
    tags = Target(text).tags
    for limits, features in map(PROFILES.__getitem__, tags):
        if limits and features:
            return restrict(limits, features, tags)
    return None


def as_lines(check: Report) -> Iterator[str]:
    against = f"the profile of {check['target']} (no device was asked)"
    if check["device"]:
        what = "lab GPU" if check["lab"] else "device"
        against = f"the {what} {check['target']} ({check['device']})"
    yield f"does not fit {against}:" if check["problems"] else f"fits {against}"
    yield from (f"  {problem}" for problem in check["problems"])
    if check["statistics"]:
        yield from figure_lines(check["statistics"])
