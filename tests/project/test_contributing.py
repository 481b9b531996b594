"""CONTRIBUTING.md and the architecture quote the tree as it is."""

import re

from manual import ROOT

GUIDE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
PATH = r"`((?:vkt|shaders|tests|tools)/[\w/.]*)`"


def test_the_paths_exist():
    paths = re.findall(PATH, GUIDE)
    assert "vkt/_kernels/reduction/planner.py" in paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_each_excerpt_is_in_the_file_named_before_it():
    excerpts = list(re.finditer(r"^```(?:python|glsl)\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE))
    assert len(excerpts) == 5
    for excerpt in excerpts:
        step = GUIDE[GUIDE.rindex("\n**", 0, excerpt.start()) : excerpt.start()]
        file = next(path for path in re.findall(PATH, step) if "." in path)
        for part in re.split(r"(?m)^ *\.\.\.\n", excerpt[1]):
            assert part in (ROOT / file).read_text("utf-8"), file


def test_the_way_down_names_real_functions():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    steps = re.findall(r" (_\w+/[\w/]+\.py) +(\w+)", page)
    assert len(steps) == 5
    for file, function in steps:
        assert f"def {function}(" in (ROOT / "vkt" / file).read_text("utf-8")
