"""A Dask that does not fit is refused, and left as it was."""

import json

from helpers import run_python
from manual import ROOT

from vkt._interop.dask.requirements import INTERNALS, OLDEST


def test_the_package_asks_for_the_oldest_dask_that_fits():
    wanted = f'["dask[array]>={OLDEST}", "distributed>={OLDEST}"]'
    assert wanted in (ROOT / "pyproject.toml").read_text()


def test_without_dask_the_error_says_how_to_get_it():
    source = """
        import sys, vkt
        assert "dask" not in sys.modules
        sys.modules["dask"] = None
        try:
            vkt.dask
        except ImportError as error:
            print(error)
    """
    assert "pip install 'vkt[dask]'" in run_python(source)


def test_each_misfit_is_named_before_anything_is_wrapped():
    source = f"""
        import json, pkgutil, sys
        import dask.array, distributed.shuffle, distributed.spill, pytest, vkt
        from dask.array.chunk_types import is_valid_chunk_type

        names = {list(INTERNALS)}
        originals = list(map(pkgutil.resolve_name, names))

        def owner_of(name):
            module, _, path = name.partition(":")
            owner, _, member = path.rpartition(".")
            return pkgutil.resolve_name(f"{{module}}:{{owner}}"), member

        def refusal(how, *what):
            with pytest.MonkeyPatch.context() as patch, pytest.raises(ImportError) as caught:
                getattr(patch, how)(*what)
                vkt.dask
            assert list(map(pkgutil.resolve_name, names)) == originals
            assert not is_valid_chunk_type(vkt.vTensor)
            return str(caught.value)

        print(json.dumps([
            refusal("setattr", "dask.__version__", "2025.3.1"),
            refusal("setitem", sys.modules, "distributed", None),
            refusal("setitem", sys.modules, "distributed.spill", None),
            refusal("delattr", "dask.array.reductions.moment_combine"),
            refusal("setattr", "dask.array.Array", type("Array", (), dict())),
            refusal("setattr", "dask.array.core.elemwise", 1),
            *(refusal("setattr", *owner_of(name), lambda: 0) for name in names),
        ]))
        assert vkt.dask.to_device([1, 2]).sum().compute().item() == 3
    """
    causes = [
        f"needs Dask {OLDEST} or later, not Dask 2025.3.1",
        "pip install 'vkt[dask]'",
        "distributed.spill.SpillBuffer is gone",
        "dask.array.reductions.moment_combine is gone",
        "array.query-planning",
        "elemwise is no longer a function",
        *(f"{name.replace(':', '.')} has no parameter" for name in INTERNALS),
    ]
    for message, cause in zip(json.loads(run_python(source)), causes, strict=True):
        assert cause in message
