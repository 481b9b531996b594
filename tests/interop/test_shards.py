"""Safetensors checkpoints in shards, with an index as Hugging Face writes it."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import counting, symlink
from saved_files import assert_holds, entry, forbid_allocation, framed

import vkt

FIRST, SECOND = (f"model-0000{i}-of-00002.safetensors" for i in (1, 2))
ARRAYS = {"wte": counting((3, 2)), "h.0.é": np.arange(3, dtype="i2"), "head": counting((4,))}
WEIGHT_MAP = {"wte": FIRST, "head": SECOND, "h.0.é": FIRST}


def index_text(weight_map):
    index = {"metadata": {"total_size": 46}, "weight_map": weight_map}
    return json.dumps(index, indent=2, ensure_ascii=False)


@pytest.fixture
def index(tmp_path):
    (folder := tmp_path / "model").mkdir()
    for shard in FIRST, SECOND:
        arrays = {key: ARRAYS[key] for key in ARRAYS if WEIGHT_MAP[key] == shard}
        arrays["unlisted"] = counting((1,))
        safetensors.numpy.save_file(arrays, folder / shard, {"format": "pt"})
    (path := folder / "model.safetensors.index.json").write_text(index_text(WEIGHT_MAP), "utf-8")
    return path


def test_an_index_loads_what_it_lists(index, monkeypatch):
    assert_holds(loaded := vkt.load(index), ARRAYS)
    assert list(loaded) == sorted(ARRAYS)
    assert list(vkt.load(index, keys=WEIGHT_MAP)) == list(WEIGHT_MAP)
    monkeypatch.chdir(index.parent)
    assert_holds(vkt.load(index.name, format="safetensors"), ARRAYS)
    assert_holds(vkt.load(index.rename("model.safetensors.index.fp16.json")), ARRAYS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_an_index_as_windows_saves_it(index, encoding):
    index.write_text(index_text(WEIGHT_MAP), encoding, newline="\r\n")
    assert_holds(vkt.load(index), ARRAYS)


def test_only_the_shards_that_are_needed_are_opened(index):
    (index.parent / FIRST).unlink()
    assert_holds(vkt.load(index, keys=["head"]), {"head": ARRAYS["head"]})


def test_hugging_faces_cache_of_links(index, tmp_path):
    (snapshot := tmp_path / "snapshots" / "main").mkdir(parents=True)
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(list(index.parent.iterdir())):
        file.rename(tmp_path / "blobs" / str(number))
        symlink(snapshot / file.name, Path("..", "..", "blobs", str(number)))
    assert_holds(vkt.load(snapshot / index.name), ARRAYS)


def test_a_shard_may_be_in_a_subfolder(index):
    (index.parent / "more").mkdir()
    (index.parent / SECOND).rename(index.parent / "more" / SECOND)
    index.write_text(index_text(WEIGHT_MAP | {"head": f"./more/{SECOND}"}), "utf-8")
    assert_holds(vkt.load(index), ARRAYS)


def test_an_entry_cannot_name_a_file_outside_the_folder(index, tmp_path, monkeypatch):
    forbid_allocation(monkeypatch)
    outside = (index.parent / SECOND).rename(tmp_path / SECOND)
    for shard in (
        *(str(outside), outside.as_posix(), f"../{SECOND}", f"a/../../{SECOND}", f".. /{SECOND}"),
        *(f"..\\{SECOND}", f"C:{SECOND}", f"C:/{SECOND}", "a\0b", "", "..", None, 1, [SECOND]),
    ):
        index.write_text(index_text(WEIGHT_MAP | {"head": shard}), "utf-8")
        with pytest.raises(ValueError, match=r"entry 'head' names .*inside the index's folder"):
            vkt.load(index)


def test_a_fault_in_the_last_shard_is_named_before_any_allocation(index, monkeypatch):
    forbid_allocation(monkeypatch)
    last, keys = index.parent / SECOND, ["wte", "head"]
    for content, kind, message in (
        (last.read_bytes()[:-1], ValueError, f"shard '{SECOND}'.*truncated"),
        (framed({}), ValueError, f"shard '{SECOND}': it has no entry 'head'"),
        (
            framed({"head": entry(0, 1, "F8_E5M2")}, b"0"),
            vkt.UnsupportedError,
            "'head'.*keys=.*wte",
        ),
    ):
        last.write_bytes(content)
        with pytest.raises(kind, match=rf"index\.json': .*{message}"):
            vkt.load(index, keys=keys)
    last.unlink()
    with pytest.raises(FileNotFoundError, match=SECOND):
        vkt.load(index, keys=keys)
    last.mkdir()
    with pytest.raises(IsADirectoryError, match=SECOND):
        vkt.load(index, keys=keys)
    with pytest.raises(KeyError, match="no entry 'unlisted'"):
        vkt.load(index, keys=["wte", "unlisted"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ('{"weight_map": {"a": "b",}}', "not JSON.*line 1"),
        ("[]", "not a JSON object"),
        ('{"model_type": "gpt2"}', "no weight_map"),
        ('{"weight_map": []}', "weight_map is not a JSON object"),
        ('{"weight_map": {"a": "b", "a": "c"}}', "'a' twice"),
    ],
)
def test_a_bad_index(index, text, message):
    index.write_text(text)
    with pytest.raises(ValueError, match=rf"index\.json': .*{message}"):
        vkt.load(index)
