"""The public `ShaderStatistics`, and what each driver calls its fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil

from .._results import in_types

# By the first word of the driver's name: each field's figure, and then any older names for it.
# Turnip's and Honeykrisp's spills are all stores to scratch memory.
_NAMES = {
    "radv": {
        "registers": ["VGPRs"],
        "spills": ["Spilled VGPRs"],  # scalar registers spill into vector ones
        "instructions": ["Instructions"],
        "shared_bytes": ["LDS size"],
        "scratch_bytes": ["Scratch size"],
        "occupancy": ["Subgroups per SIMD"],
    },
    "nvk": {
        "registers": ["Number of GPRs"],
        "spills": ["Spills to memory"],
        "instructions": ["Instruction count"],
        "scratch_bytes": ["SLM size"],  # shader local memory, which is not shared
        "occupancy": ["Max warps/SM"],
    },
    "honeykrisp": {
        "registers": ["GPRs"],
        "spills": ["Spills"],
        "instructions": ["Instructions"],
        "scratch_bytes": ["Scratch"],
        "occupancy": ["Threads"],
    },
    "turnip": {
        "registers": ["Registers used"],
        "spills": ["STP Count"],
        "instructions": ["Instruction Count"],
        "occupancy": ["Max Waves Per Core"],
    },
    "intel": {
        "registers": ["Max live registers"],
        "spills": ["Spills", "Spill Count"],
        "instructions": ["Instructions", "Instruction Count"],
        "shared_bytes": ["Workgroup Memory Size"],
        "scratch_bytes": ["Scratch Memory Size"],
    },
    "nvidia": {
        "registers": ["Register Count"],
        "shared_bytes": ["Shared Memory Size"],
        "scratch_bytes": ["Local Memory Size"],
    },
    "amd": {
        "registers": ["numUsedVgprs"],
        "shared_bytes": ["ldsUsageSizeInBytes"],
        "scratch_bytes": ["scratchMemUsageInBytes"],
    },
}
# Figures in other units: 16-bit registers, and vectors of four.
_FACTORS = {("honeykrisp", "registers"): 0.5, ("turnip", "registers"): 4}
_OVER_LANES = {("radv", "scratch_bytes"), ("intel", "scratch_bytes"), ("honeykrisp", "occupancy")}

_LINES = {
    "registers": ("registers", ""),
    "spills": ("spills", ""),
    "instructions": ("instructions", ""),
    "shared_bytes": ("shared memory", " bytes"),
    "scratch_bytes": ("scratch memory", " bytes an invocation"),
    "occupancy": ("occupancy", " subgroups"),
    "subgroup_size": ("subgroup size", ""),
}


@in_types
@dataclass(frozen=True, kw_only=True)
class ShaderStatistics:
    """What a driver's compiler made of a shader, from `Kernel.statistics`.

    A figure that the driver does not tell is None. Compare figures only on one GPU and driver. A
    count is not a time: it shows waste, but cannot choose between two clean shaders.

    Attributes:
        gpu: The GPU's name.
        driver: The driver's name and version.
        registers: The 32-bit registers of an invocation. On Intel's GPUs, the wide registers of a
            subgroup.
        spills: Registers that were put in memory, or the instructions that store them. Honeykrisp
            and Turnip count stores to arrays in scratch memory too.
        instructions: In the machine code, where a loop's body counts once.
        shared_bytes: The shared memory of a workgroup, after the driver's rounding.
        scratch_bytes: The memory of an invocation, for spills and for arrays that are not in
            registers.
        occupancy: The most subgroups in flight on one SIMD, SM or core.
        subgroup_size: The invocations in a subgroup.
        reported: All the driver's figures, by its own names and in its own units.
        listing: The machine code, as text.

    Examples:
        >>> found = vkt.types.ShaderStatistics(gpu="RX 6800", driver="radv", registers=8, spills=0)
        >>> print(found)
        RX 6800, radv
          registers       8
          spills          0
    """

    gpu: str
    driver: str
    registers: int | None = None
    spills: int | None = None
    instructions: int | None = None
    shared_bytes: int | None = None
    scratch_bytes: int | None = None
    occupancy: int | None = None
    subgroup_size: int | None = None
    reported: dict[str, float] = field(default_factory=dict, repr=False, hash=False)
    listing: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return "\n".join([f"{self.gpu}, {self.driver}", *figure_lines(vars(self))])


def figure_lines(fields: Mapping[str, object]) -> Iterator[str]:
    """Yield a line for each field that is told; for an unknown driver, for its own figures too."""
    told = {name: fields[name] for name in _LINES if fields[name] is not None}
    for name, figure in told.items():
        label, unit = _LINES[name]
        yield f"  {label:16}{figure:,}{unit}"
    if told.keys() <= {"subgroup_size"} and isinstance(reported := fields["reported"], dict):
        yield from (f"  {name:15} {figure:,}" for name, figure in reported.items())


def interpreted(
    gpu: str, driver: str, subgroup_size: int, reported: dict[str, float], listing: str | None
) -> ShaderStatistics:
    """Fill the common fields from a driver's own figures. A `subgroup_size` of 0 is unknown."""
    family = driver.lower().partition(" ")[0]
    figures = {name.lower(): figure for name, figure in reported.items()}
    fields: dict[str, int] = {}
    for ours, names in _NAMES.get(family, {}).items():
        lanes = subgroup_size if (family, ours) in _OVER_LANES else 1
        found = [figures[name.lower()] for name in names if name.lower() in figures]
        if found and lanes:
            # No true figure needs the upper word, and a driver may leave it unset.
            fields[ours] = ceil(found[0] % 2**32 * _FACTORS.get((family, ours), 1) / lanes)
    return ShaderStatistics(
        gpu=gpu,
        driver=driver,
        subgroup_size=subgroup_size or None,
        reported=reported,
        listing=listing,
        **fields,
    )
