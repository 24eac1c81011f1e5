"""Checkpoints that the real torch and safetensors wrote."""

import json
import os
import pickle
import zipfile

import numpy as np
import pytest
import torch
from command import fxgraph, refusal, size_of
from counts import analysis_of, bits_of
from safetensors.torch import load_file, save_file, save_model
from torch import nn

DTYPES = "bool uint8 int8 int16 uint16 int32 int64 float8_e4m3fn float8_e5m2 float16 bfloat16 float32 float64"
SAVERS = {
    "zip": torch.save,
    "protocol 1": lambda state, path: torch.save(state, path, pickle_protocol=1),
    "protocol 4": lambda state, path: torch.save(state, path, pickle_protocol=4),
    "legacy": lambda state, path: torch.save(state, path, _use_new_zipfile_serialization=False),
    "safetensors": save_file,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint"


def tensors_of(path):
    size = size_of(path)
    assert sum(size["sections"].values()) == path.stat().st_size
    return {row["name"]: row for row in size["tensor_data"]}


def objects_of(path):
    return {row["name"]: row["type"] for row in size_of(path)["objects"]}


def of_every_dtype():
    return {name: (torch.rand(3, 5) * 2).to(getattr(torch, name)) for name in DTYPES.split()}


@pytest.mark.parametrize(
    "options", [{}, {"pickle_protocol": 4}, {"pickle_protocol": 5}, {"_use_new_zipfile_serialization": False}]
)
def test_numpy_arrays_count(path, options):
    arrays = {name: np.ones((30, 7), name) for name in ("bool", "uint8", "int64", "float16", "complex64")}
    torch.save(arrays | {"w": torch.ones(10)}, path, **options)
    found = tensors_of(path)
    assert {name: (found[name]["dtype"], found[name]["shape"]) for name in arrays} == {
        name: (name, [30, 7]) for name in arrays
    }
    assert bits_of(path)["model"] == 8 * sum(array.nbytes for array in arrays.values()) + 320
    assert size_of(path)["sections"]["tensors"] == sum(row["stored_bytes"] for row in found.values())


@pytest.mark.parametrize("saver", SAVERS)
def test_every_dtype(path, saver):
    state = of_every_dtype() | {"scalar": torch.tensor(1.0), "empty": torch.zeros(0, 4)}
    SAVERS[saver](state, path)
    found = {
        name: (row["dtype"], row["shape"], row["stored_bytes"]) for name, row in tensors_of(path).items()
    }
    assert found == {name: (str(t.dtype)[6:], list(t.shape), t.nbytes) for name, t in state.items()}
    assert bits_of(path)["model"] == sum(8 * t.nbytes for t in state.values())


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(1000, 64), nn.Linear(64, 1000, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.embed(tokens))


@pytest.mark.parametrize(
    "save",
    [
        lambda model, path: torch.save(model.state_dict(), path),
        torch.save,
        lambda model, path: save_model(model, str(path)),
        lambda model, path: torch.export.save(torch.export.export(model, (torch.tensor([1]),)), path),
    ],
    ids=["state dict", "whole module", "safetensors", "pt2"],
)
def test_tied_weights_count_once(tmp_path, save):
    path = tmp_path / "tied.pt2"
    save(Tied(), path)
    (row,) = tensors_of(path).values()
    assert {row["name"], *row["aliases"]} == {"embed.weight", "head.weight"}
    assert row["stored_bytes"] == 256_000
    assert analysis_of(path, "parameters")["total"] == 64_000
    assert bits_of(path)["model"] == 8 * 256_000


def test_a_tie_on_the_meta_device(path):
    with torch.device("meta"):
        torch.save(Tied(), path)
    assert analysis_of(path, "parameters")["total"] == 64_000


def test_the_older_layout_names_the_class_of_a_module(path):
    SAVERS["legacy"](Tied(), path)
    assert objects_of(path)["head"] == "torch.nn.modules.linear.Linear"


def test_a_file_without_checksums(path):
    torch.serialization.set_crc32_options(False)
    try:
        torch.save({"w": torch.ones(3)}, path)
    finally:
        torch.serialization.set_crc32_options(True)
    assert tensors_of(path)["w"]["stored_bytes"] == 12


def test_a_comment_that_looks_like_the_end_of_the_archive(path):
    torch.save({"w": torch.ones(3)}, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"PK\x05\x06" + bytes(40)
    assert tensors_of(path)["w"]["stored_bytes"] == 12


class Reduced:
    """Is pickled as a call."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


class Keyed:
    def __new__(cls, table=None):
        return super().__new__(cls)

    def __getnewargs_ex__(self):
        return (), {"table": torch.ones(7)}


def test_the_other_ways_to_rebuild_a_tensor(path):
    noted = nn.Parameter(torch.ones(2))
    noted.scale = torch.ones(5)
    from_cpu = torch._utils._rebuild_device_tensor_from_cpu_tensor
    state = {
        "first": Reduced(torch._utils._rebuild_tensor, torch.ones(9)._typed_storage(), 1, (2, 3), (3, 1)),
        "xla": Reduced(from_cpu, torch.ones(4), torch.float32, "cpu", False),
        "noted": noted,
        "keyed": Keyed(),
    }
    torch.save(state, path, pickle_protocol=pickle.HIGHEST_PROTOCOL)
    loaded = torch.load(path, weights_only=False)
    shapes = {name: list(loaded[name].shape) for name in ("first", "xla", "noted")}
    found = {name: row["shape"] for name, row in tensors_of(path).items()}
    assert found == shapes | {"noted.scale": [5], "keyed.table": [7]}


def test_the_constants_of_a_torchscript_archive(path, tmp_path):
    with zipfile.ZipFile(path, "w") as merged:
        for part, content in {"data": {"w": torch.ones(3)}, "constants": (torch.ones(5, 2),)}.items():
            torch.save(content, tmp_path / "part.pt")
            with zipfile.ZipFile(tmp_path / "part.pt") as saved:
                merged.writestr(f"script/{part}.pkl", saved.read("part/data.pkl"))
                merged.writestr(f"script/{part}/0", saved.read("part/data/0"))
    assert {name: row["stored_bytes"] for name, row in tensors_of(path).items()} == {
        "w": 12,
        "constants.0": 40,
    }


def test_a_view_keeps_its_whole_storage(path):
    torch.save({"view": torch.zeros(1_000_000)[5:15]}, path)
    row = tensors_of(path)["view"]
    assert (row["stored_bytes"], row["num_bytes"]) == (4_000_000, 40)


class Trap:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_training_state_is_totalled_by_key_and_runs_nothing(path, tmp_path):
    model = nn.Linear(8, 4)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(8)).sum().backward()
    optimizer.step()
    trap = Trap(tmp_path / "sprung")
    torch.save(
        {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epoch": 7, "x": trap}, path
    )

    groups = json.loads(fxgraph("size", path, "--depth", 1, "--json").stdout)["groups"]
    assert {group["name"]: group["numel"] for group in groups} == {"model": 36, "optimizer": 2 * 36 + 2}
    assert objects_of(path) == {"optimizer.param_groups": "list", "epoch": "int", "x": "posix.mkdir"}
    assert not os.path.exists(trap.folder)


def test_tensors_that_are_not_plain(path):
    noted = torch.zeros(6)
    noted.note = "an attribute"
    scales, zeros = torch.ones(4, dtype=torch.float64), torch.zeros(4, dtype=torch.int64)
    state = {
        "meta": torch.empty(2, 3, device="meta"),
        "noted": noted,
        "packed": torch.quantize_per_tensor(torch.rand(8), 0.1, 0, torch.quint4x2),
        "channels": torch.quantize_per_channel(torch.rand(4, 5), scales, zeros, 0, torch.qint8),
        "sparse": torch.eye(3).to_sparse(),
    }
    torch.save(state, path)
    found = {name: row["stored_bytes"] for name, row in tensors_of(path).items()}
    assert sum(found.pop(name) for name in list(found) if name.startswith("sparse.")) == 3 * (2 * 8 + 4)
    parts = {"channels#scales": 32, "channels#zero_points": 32}
    assert found == {"meta": 0, "noted": 24, "packed": 4, "channels": 20} | parts
    assert "only safetensors" in refusal(2, "split", path)


def test_bits_match_whole_components(path):
    state = {
        "layer1.weight": torch.zeros(10),
        "layer1.mask": torch.zeros(5, dtype=torch.bool),
        "layer10.weight": torch.zeros(100, dtype=torch.float8_e4m3fn),
    }
    torch.save(state, path)
    assert bits_of(path, "--encoder", "layer1") == {
        "model": 1160,
        "encoder": 360,
        "rest": 800,
        "uncounted": [],
    }
    assert bits_of(path, "--encoder", "layer1", "--rest", "layer1.mask")["rest"] == 840
    assert "layer10.weight" in fxgraph("bits", path, "--policy", "sc2bench").stderr
    assert "float8_e4m3fn" in refusal(2, "bits", path, "--policy", "sc2bench", "--strict")
    assert "did you mean 'layer1'" in refusal(2, "bits", path, "--encoder", "layr1")


def test_parts_load_with_equal_tensors(path, tmp_path):
    state = of_every_dtype()
    save_file(state, path, {"format": "pt"})
    for budget in (128, 200):
        out = tmp_path / str(budget)
        index = json.loads(fxgraph("split", path, "--budget", budget, "-o", out, "--json").stdout)
        path = out / "model.safetensors.index.json"  # The second round splits the first one's parts.
        assert index == json.loads(path.read_text())
        parts = {name: load_file(out / name) for name in set(index["weight_map"].values())}
        assert max(sum(t.nbytes for t in part.values()) for part in parts.values()) <= budget
        assert sum(map(len, parts.values())) == len(state)
        for name, tensor in state.items():
            assert torch.equal(parts[index["weight_map"][name]][name].double(), tensor.double())
    assert "works is 120 B" in refusal(1, "split", path, "--budget", 100)


def test_copies_and_a_transpose(path):
    square, table = torch.randn(256, 256), torch.randn(1000, 64)
    state = {f"copy{i}": square.clone() for i in range(12)}
    torch.save(
        state | {"table": table, "flipped": table.T.contiguous(), "other": torch.randn(64, 1000)}, path
    )
    found = analysis_of(path, "duplicate_weights")
    assert (found["copy_bytes"], found["transposed_bytes"]) == (2_883_584, 256_000)
