"""Figures and tables as text."""


def quantity(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    if unit == "B":
        return f"{value / 2**20:.1f} MiB"
    scales = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    scale, name = next((pair for pair in scales if value >= 0.9995 * pair[0]), scales[-1])
    return f"{value / scale:.3g} {name}"


def markdown(lines: list[list[str]]) -> list[str]:
    """A table whose first line is its heading."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
