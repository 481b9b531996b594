"""Names for a device and the limits to run it under."""

from __future__ import annotations

from .capabilities import PROFILES
from .physical import KINDS


class Target:
    """Which device, under which limits: `kind[:index][+tag…]`, as in `"discrete:1+minimum"`.

    Making one checks the text, and needs no device. A tag restricts the real device, so that code
    for a small GPU can be tested on any.

    | tag | restricts a device to |
    |---|---|
    | `minimum` | the limits that Vulkan 1.2 requires, and no optional feature |
    | `raspberry-pi-5` | the limits and features of Mesa 25.0's V3DV driver |
    | `apple-m1` | those of MoltenVK 1.4, which has no float64 |
    | `staged` | a discrete card's memory: every byte goes through staging |

    Args:
        text: The target, in any letter case. The index counts within the kind, and a bare tag
            means `vulkan+tag`.

    Raises:
        ValueError: The kind or a tag is unknown, or the index is not a number.

    Examples:
        >>> target = vkt.Target("discrete:1+minimum")
        >>> target.kind, target.index, target.tags
        ('discrete', 1, ('minimum',))
        >>> vkt.Target("staged")
        Target('vulkan+staged')
    """

    __slots__ = ("_index", "_kind", "_tags")
    _kind: str
    _index: int | None
    _tags: tuple[str, ...]

    def __init__(self, text: str | Target) -> None:
        if not isinstance(text, (str, Target)):
            raise TypeError(f"a target is a string such as 'vulkan' or 'discrete:1', not {text!r}")
        first, *tags = (word.strip() for word in str(text).lower().split("+"))
        if first in PROFILES:
            first, tags = "vulkan", [first, *tags]
        kind, colon, index = first.partition(":")
        kinds, known_tags = ", ".join(self.list_kinds()), ", ".join(self.list_tags())
        if kind not in self.list_kinds():
            raise ValueError(
                f"unknown kind {kind!r} in target {text!r}; "
                f"the kinds are {kinds}, and the tags are {known_tags}"
            )
        if colon and not index.isdecimal():
            raise ValueError(f"the index in target {text!r} must be 0, 1, 2, …, not {index!r}")
        for tag in tags:
            if tag not in PROFILES:
                raise ValueError(
                    f"unknown tag {tag!r} in target {text!r}; the tags are {known_tags}"
                )
        self._kind = kind
        self._index = int(index) if colon else None
        self._tags = tuple(tag for tag in PROFILES if tag in tags)

    @staticmethod
    def list_kinds() -> list[str]:
        """Return the kinds of device.

        Returns:
            `vulkan`, which is the best device present, and then the others, best first.

        Examples:
            >>> vkt.Target.list_kinds()
            ['vulkan', 'discrete', 'integrated', 'virtual', 'software']
        """
        return ["vulkan", *KINDS.values()]

    @staticmethod
    def list_tags() -> list[str]:
        """Return the names of the profiles that restrict a device.

        Returns:
            The tags, in the order in which a target's text lists them.

        Examples:
            >>> vkt.Target.list_tags()
            ['minimum', 'staged', 'raspberry-pi-5', 'apple-m1']
        """
        return list(PROFILES)

    @property
    def kind(self) -> str:
        """One of `list_kinds()`."""
        return self._kind

    @property
    def index(self) -> int:
        """Which device of the kind."""
        return self._index or 0

    @property
    def tags(self) -> tuple[str, ...]:
        """Its tags, in the order of `list_tags()`."""
        return self._tags

    def __str__(self) -> str:
        index = "" if self._index is None else f":{self._index}"
        return "+".join([self._kind + index, *self._tags])

    def __repr__(self) -> str:
        return f"Target({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Target):
            return NotImplemented
        return (self.kind, self.index, self.tags) == (other.kind, other.index, other.tags)

    def __hash__(self) -> int:
        return hash((self.kind, self.index, self.tags))

    def __reduce__(self) -> tuple[type[Target], tuple[str]]:
        return Target, (str(self),)
