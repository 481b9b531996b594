"""What the host writes into the report buffer before each dispatch, as offsets in words."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from ..report_buffer import PARAMETER_WORDS, PARAMETERS

ADDRESS = PARAMETERS  # two words, of the shadow memory
SERIAL = PARAMETERS + 2  # counts the dispatches
SLOTS = PARAMETERS + 3  # how many workgroups can have shadow memory at once
REPORTED_GAPS = PARAMETERS + 4  # starts as 0
# A region is memory that the shader may write. The first few are found by their address, and then
# comes one for each descriptor, and one that is empty.
REGIONS, REGION_WORDS = PARAMETERS + 8, 4
LOW, HIGH, FIRST_WORD, CELLS = range(REGION_WORDS)
BY_ADDRESS = 8
MAX_DESCRIPTORS = (PARAMETER_WORDS - 8) // REGION_WORDS - BY_ADDRESS - 1


class Gap(IntEnum):
    """A reason that something went unchecked."""

    NO_SLOT = 1
    CLOCK = 2
    NO_REGION = 4


class ShadowSizes(NamedTuple):
    """The shadow memory starts with the owner of each slot. The slots follow, then the regions."""

    slot_words: int  # 0 if workgroups need none
    cell_words: int  # in a region; 0 if the shader writes to none
    cell_bytes: int  # of a buffer, that one cell stands for
    descriptors: int
    by_address: bool  # whether the shader writes through addresses
