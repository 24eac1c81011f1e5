"""Unusual archives and pickles are taken as zipfile, pickle and torch take them."""

import contextlib
import io
import pickle
import struct
import zipfile

import pytest
import torch
from command import FIXTURES, fxgraph, refusal, size_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint"


def entries_of(state):
    """By their names inside the archive's folder."""
    saved = io.BytesIO()
    torch.save(state, saved)
    with zipfile.ZipFile(saved) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


@contextlib.contextmanager
def archive_of(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(f"a/{name}", content)
        yield archive


def write_pickle(path, opcodes):
    """Beside it lies the storage "0", of 12 floats."""
    with archive_of(path, entries_of(torch.arange(12.0)) | {"data.pkl": opcodes}):
        pass


def shapes_of(path):
    return {row["name"]: row["shape"] for row in size_of(path)["tensor_data"]}


def assert_same_as_torch(path):
    loaded = torch.load(path, weights_only=False)
    assert shapes_of(path) == {name: list(tensor.shape) for name, tensor in loaded.items()}


# Zip


def test_a_comment_that_is_cut_short(path):
    with archive_of(path, entries_of({"w": torch.ones(3)})) as archive:
        archive.comment = b"a comment"
    path.write_bytes(path.read_bytes()[:-3])
    assert_same_as_torch(path)


@pytest.mark.parametrize(
    ("bit", "cause"), [(0, "encrypted"), (5, "a patch"), (6, "encrypted"), (13, "encrypted")]
)
def test_flags_that_change_what_the_bytes_mean(path, bit, cause):
    with archive_of(path, entries_of({"w": torch.ones(3)})) as archive:
        archive.getinfo("a/data/0").flag_bits |= 1 << bit
    with pytest.raises(RuntimeError):
        torch.load(path)
    assert cause in refusal(2, "size", path)


def test_the_last_part_of_a_spanned_archive(path):
    with archive_of(path, entries_of({"w": torch.ones(3)})):
        pass
    whole = path.read_bytes()
    path.write_bytes(whole[:-18] + struct.pack("<HH", 2, 2) + whole[-14:])
    with pytest.raises(RuntimeError, match="multidisk"):
        torch.load(path)
    assert "spans several files" in refusal(2, "size", path)


def test_an_empty_entry_that_is_marked_as_compressed(path):
    with zipfile.ZipFile(FIXTURES / "tied.pt2") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            is_emptied = name.endswith("/byteorder")
            new.writestr(name, b"" if is_emptied else old.read(name))
            if is_emptied:
                emptied = new.getinfo(name)
                emptied.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path) as archive:
        assert archive.read(emptied.filename) == b""
    assert shapes_of(path) == shapes_of(FIXTURES / "tied.pt2")


def test_the_folder_is_that_of_the_first_entry(path):
    first, other = entries_of({"w": torch.ones(3)}), entries_of({"decoy": torch.ones(3)})
    pickled = first.pop("data.pkl")
    with archive_of(path, first) as archive:
        for name, content in other.items():
            archive.writestr(f"b/{name}", content)
        archive.writestr("a/data.pkl", pickled)
    assert torch._C.PyTorchFileReader(str(path)).get_record("data.pkl") == pickled
    assert shapes_of(path) == {"w": [3]}


def test_pickles_whose_names_differ_only_in_case(path):
    entries = entries_of({"w": torch.ones(3)})
    entries["DATA.PKL"] = entries.pop("data.pkl")
    with archive_of(path, entries):
        pass
    assert list(torch.load(path)) == ["w"]
    with archive_of(path, entries | {"data.pkl": pickle.dumps({})}):
        pass
    assert "does not tell apart" in refusal(2, "size", path)


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_a_copied_entry_keeps_the_encoding_of_its_name(path, tmp_path, encoding):
    path.write_bytes((FIXTURES / "quantised.tflite").read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels-é" if encoding == "utf-8" else "labels-?", "cat")
    path.write_bytes(path.read_bytes().replace(b"labels-?", "labels-é".encode("cp437")))
    fxgraph("split", path, "--shards", 1, "-o", tmp_path / "out")
    for model in (path, tmp_path / "out" / "shard-0.tflite"):
        with zipfile.ZipFile(model) as archive:
            assert archive.read("labels-é") == b"cat"


# Pickle


@pytest.mark.parametrize(
    "opcodes",
    [
        b"}U\x01a(0K\x01s",  # POP takes a mark if nothing lies above it.
        b"}U\x01aNq\x010K\x01\x940h\x01s",  # MEMOIZE replaces what has its number.
        b"}(U\x01aL00\nU\x01bI00\nU\x01cL-7L\nu",
    ],
)
def test_a_pickle_has_the_types_that_python_gives_it(path, opcodes):
    write_pickle(path, opcodes + b".")
    expected = {name: type(item).__name__ for name, item in pickle.loads(opcodes + b".").items()}
    assert {row["name"]: row["type"] for row in size_of(path)["objects"]} == expected


@pytest.mark.parametrize(
    ("opcodes", "cause"),
    [
        (b"\x80\x06N", "newer than 5"),
        (b"N(\x85", "empty stack"),
        (b"](Na", "empty stack"),
        (b"N(2", "empty stack"),
        (b"N(", "empty stack"),
        (b"NN\x93", "other than text"),
        (b"I12x\n", "not decimal"),
        (b"\x97", "buffer that is kept outside"),
    ],
)
def test_a_pickle_that_python_refuses(path, opcodes, cause):
    with pytest.raises((pickle.UnpicklingError, ValueError)):
        pickle.loads(opcodes + b".")
    write_pickle(path, opcodes + b".")
    assert cause in refusal(2, "size", path)


def test_protocol_0_is_named(path):
    torch.save({"w": torch.ones(3)}, path, pickle_protocol=0)
    assert "protocol 0" in refusal(2, "size", path)


# What earlier versions of torch wrote, and torch still loads

STORAGE = b"(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x0ctQ"
LAYOUT = STORAGE + b"K\x01K\x02K\x03\x86K\x03K\x01\x86"
REBUILD = b"ctorch._utils\n_rebuild_tensor\n"
TENSOR = REBUILD + b"(" + LAYOUT + b"tR"
PARAMETER = b"ctorch.nn.parameter\nParameter\n"
SUBCLASS = b"\n_rebuild_from_type\n(" + REBUILD + b"ctorch\nTensor\n(" + LAYOUT + b"t}tR"
EARLY_TENSORS = {
    "state": b"ctorch\nFloatTensor\n)R(" + LAYOUT + b"tb",
    "parameter by arguments": PARAMETER + TENSOR + b"\x88\x86R",
    "parameter by state": PARAMETER + b")\x81(" + TENSOR + b"NN\x88\x89tb",
    "subclass": b"ctorch._tensor" + SUBCLASS,
    "subclass in its first module": b"ctorch.tensor" + SUBCLASS,
    "torch.Size": REBUILD + b"(" + STORAGE + b"K\x00ctorch\nSize\nK\x05\x85\x85RK\x01\x85tR",
}


@pytest.mark.parametrize("opcodes", EARLY_TENSORS.values(), ids=EARLY_TENSORS)
def test_an_early_tensor(path, opcodes):
    write_pickle(path, b"\x80\x02}U\x01w" + opcodes + b"s.")
    assert_same_as_torch(path)


def test_sizes_that_are_no_tuple(path):
    write_pickle(path, REBUILD + b"(" + STORAGE + b"K\x00NNtR.")
    assert "not a tuple" in refusal(2, "size", path)


def test_a_reference_to_something_other_than_a_storage(path):
    write_pickle(path, STORAGE.replace(b"storage", b"unknown") + b".")
    assert shapes_of(path) == {}


def write_legacy(path, opcodes, version=torch.serialization.PROTOCOL_VERSION):
    marks = b"".join(pickle.dumps(mark, 2) for mark in (torch.serialization.MAGIC_NUMBER, version, {}))
    path.write_bytes(marks + opcodes + pickle.dumps(["0"], 2) + struct.pack("<q", 12) + bytes(48))


def test_a_storage_that_is_a_view_of_another(path):
    view = STORAGE.replace(b"tQ", b"U\x01vK\x08K\x04\x87tQ")  # The last 4 of 12.
    write_legacy(path, view + b".")
    assert shapes_of(path) == {"(root)": [torch.load(path, weights_only=False).size()]} == {"(root)": [4]}
    write_legacy(path, REBUILD + b"(" + view + b"K\x01K\x04\x85K\x01\x85tR.")
    assert "needs 52 bytes" in refusal(2, "size", path)


def test_the_version_of_the_older_layout(path):
    write_legacy(path, STORAGE.replace(b"tQ", b"NtQ."), version=1002)
    with pytest.raises(RuntimeError, match="protocol version"):
        torch.load(path, weights_only=False)
    assert "version" in refusal(2, "size", path).replace(str(path), "")
