"""The limits on safetensors, and on the zip archives of .pt2 and torch.save."""

import io
import json
import struct
import zipfile
import zlib

import pytest
from command import FIXTURES, MIB, fxgraph
from limits import DEEP, GIB, TINY_LM, capped, edited

# safetensors


def safetensors(shape, offsets):
    header = json.dumps({"w": {"dtype": "F32", "shape": shape, "data_offsets": offsets}}).encode()
    return struct.pack("<Q", len(header)) + header


def test_safetensors(refuses):
    refuses(struct.pack("<Q", 100_000_001) + b'{"w":', "100,000,000", length=200 * MIB)
    refuses(safetensors([1] * 65, [0, 4]) + bytes(4), "64 dimensions")
    refuses(safetensors([2**31, 2**31], [0, 0]), "1 EiB")
    refuses(safetensors([1], [2**63 - 5, 2**63 - 1]), "cut off")
    header = b'{"w":' + b"[" * DEEP
    refuses(struct.pack("<Q", len(header)) + header, "256 levels")


# Zip archives: .pt2 and torch.save


@pytest.mark.parametrize(("source", "entry"), [(TINY_LM, "model.json"), (FIXTURES / "training.pth", ".pkl")])
@pytest.mark.parametrize(("stated", "cause"), [(2 * GIB, "64 times its length"), (1000, "does not inflate")])
def test_an_entry_inflates_without_bound(refuses, tmp_path, source, entry, stated, cause):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = block * 2048 + packer.flush()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "bomb", "w") as new:
        for name in old.namelist():
            new.writestr(name, stream if name.endswith(entry) else old.read(name))
            if name.endswith(entry):
                new.getinfo(name).compress_type = zipfile.ZIP_DEFLATED
                new.getinfo(name).file_size = stated
    refuses((tmp_path / "bomb").read_bytes(), cause)


def test_one_entry_is_too_large_however_long_its_archive(refuses, tmp_path):
    with zipfile.ZipFile(TINY_LM) as old, zipfile.ZipFile(tmp_path / "long", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name), zipfile.ZIP_DEFLATED)
            if name.endswith("model.json"):
                new.getinfo(name).file_size = GIB + 1
    content = (tmp_path / "long").read_bytes()
    refuses(content, "64 times its length")
    with zipfile.ZipFile(tmp_path / "long", "a") as new:
        new.writestr("ballast", bytes(16 * MIB))
    refuses((tmp_path / "long").read_bytes(), "limit of 1 GiB")


def test_an_archive_inside_shares_the_limit_on_inflating(refuses, tmp_path):
    """Either the graph or the pickle may take 40 MiB, but not both."""

    def padded(source, suffixes):
        packed = io.BytesIO()
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                content = old.read(name)
                if "state_dict" in name and content.startswith(b"PK"):
                    content = padded(io.BytesIO(content), suffixes)
                new.writestr(name, content + b" " * (40 * MIB * name.endswith(suffixes)))
        return packed.getvalue()

    source = FIXTURES / "torch-2.6.pt2"
    (tmp_path / "one").write_bytes(padded(source, ".pkl"))
    fxgraph("size", tmp_path / "one", **capped())
    refuses(padded(source, (".pkl", "program.json")), "64 times its length")


SYMBOL = b"Symbol('s27', positive=True, integer=True)"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (b"(" * DEEP + SYMBOL + b")" * DEEP, "100 levels"),
        (b"-" * DEEP + SYMBOL, "100 levels"),
        (b"1+" * 40_000 + SYMBOL, "64 KiB"),
        (b"1*" * 100 + SYMBOL, "100 factors"),
        (b"Integer(1099511627776)", "1 EiB"),
    ],
    ids=["brackets", "signs", "length", "factors", "product"],
)
def test_a_formula_of_a_program(refuses, tmp_path, formula, cause):
    def edit(text):
        sized = b'"sizes": [{"as_expr": {"expr_str": "%s", "hint": {"as_int": %d}}}, {"as_int": %d}, '
        return text.replace(b'"sizes": [', sized % (formula, 2**40, 2**40), 1)

    refuses(edited("model.json", edit, tmp_path), cause)


def test_a_weight_of_a_program_overflows(refuses, tmp_path):
    def edit(text):
        return text.replace(b'[{"as_int": 256}, {"as_int": 24}]', b'[{"as_int": %d}, {"as_int": 24}]' % 2**62)

    refuses(edited("weights_config.json", edit, tmp_path), "1 EiB")


def test_the_rank_of_a_programs_weight(refuses, tmp_path):
    def edit(text):
        return text.replace(b'"sizes": [', b'"sizes": [' + b'{"as_int": 1}, ' * 63, 1)

    refuses(edited("weights_config.json", edit, tmp_path), "64 dimensions")


def test_the_names_in_a_program(refuses, tmp_path):
    with zipfile.ZipFile(TINY_LM) as archive:
        graph = next(archive.read(name) for name in archive.namelist() if name.endswith("model.json"))
    weight = json.loads(graph)["graph_module"]["signature"]["input_specs"][0]["parameter"]

    def renamed(name, length):
        old, new = json.dumps(name).encode(), json.dumps("n" * length).encode()
        return edited(".json", lambda text: text.replace(old, new), tmp_path)

    for name in (weight["arg"]["name"], weight["parameter_name"]):
        (tmp_path / "longest").write_bytes(renamed(name, 4096))
        fxgraph("size", tmp_path / "longest", **capped())
        refuses(renamed(name, 4097), "over 4 KiB")


def test_the_name_of_a_pickled_weight(refuses, tmp_path):
    state = checkpoint(b"}X" + struct.pack("<I", 4097) + b"n" * 4097 + b"Ns", tmp_path)
    suffixes = ("state_dict.json", "state_dict.pt")
    refuses(edited(suffixes, lambda _: state, tmp_path, FIXTURES / "torch-2.6.pt2"), "over 4 KiB")


def pickled_tensor(shape):
    def numbers(items):
        return b"(" + b"".join(b"\x8a\x08" + struct.pack("<q", item) for item in items) + b"t"

    storage = b"(\x8c\x07storagectorch\nFloatStorage\n\x8c\x010\x8c\x03cpuK\x01tQ"
    layout = b"K\x00" + numbers(shape) + numbers([0] * len(shape))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"\x89}tR"


PICKLES = {
    "tuples": (b"N" + b"\x85" * DEEP, "256 deep"),
    "lists": (b"]" * DEEP + b"a" * (DEEP - 1), "256 deep"),
    "itself": (b"]2a", "256 deep"),
    "repeats": (b"N" + b"2\x86" * 100, "repeats its objects"),
    "rank": (pickled_tensor([1] * 65), "64 dimensions"),
    "product": (pickled_tensor([2**32, 2**32]), "1 EiB"),
    "text": (b"\x8d" + struct.pack("<Q", 2**64 - 1), "cut off"),
}


def checkpoint(pickle, tmp_path):
    return edited(".pkl", lambda _: b"\x80\x04" + pickle + b".", tmp_path, FIXTURES / "training.pth")


@pytest.mark.parametrize(("pickle", "cause"), PICKLES.values(), ids=PICKLES)
def test_a_pickle(refuses, tmp_path, pickle, cause):
    refuses(checkpoint(pickle, tmp_path), cause)


def test_a_pickle_of_too_many_objects(refuses, tmp_path):
    refuses(checkpoint(b"]0" * (2**23 + 1), tmp_path), "2^23 objects", memory=2 * GIB)
    refuses(checkpoint(b"(" * (2**25 + 1), tmp_path), "2^25 references", memory=GIB)
