"""Models from litert-torch, and a file past 4 GiB."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import weights_of
from litert_harness import check_splits, noise, split, unpack
from tflite_fixtures import Net, pack, table

INPUTS = {
    "mobilenet_v2": noise(1, 3, 224, 224),
    "text_encoder": np.arange(0, 8000, 250, dtype="int32")[None],
}


def converted(name, models, python):
    path = models / f"{name}.tflite"
    if not path.exists():
        subprocess.run([python, Path(__file__).with_name("convert_to_tflite.py"), name, path], check=True)
    return path


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize(("strategy", "count"), [("greedy", 3), ("best", 2), ("best", 7)])
def test_converted_models(models, scratch, litert_torch, name, strategy, count):
    model = converted(name, models, litert_torch)
    written = split(model, "--shards", count, "--strategy", strategy, under=scratch)
    check_splits([written], model, [INPUTS[name]])


def test_offsets_past_4_gib_and_a_shard_past_2_gib(scratch):
    """Two tables of 1.125 GiB after a hole. Only their last rows are written, and looked up."""
    rows, width = 9 * 2**15, 1024
    size = rows * width * 4
    net = Net()
    index, found = net.input([1], "int32"), []
    for place in range(2):
        net.model.buffers.append(table("Buffer", offset=3 * 2**30 + place * size, size=size))
        found.append(net.tensor([1, width]))
        net.op("EMBEDDING_LOOKUP", [index, net.tensor([rows, width], buffer=place + 1)], [found[-1]])
    net.returns(net.apply("SUB", *found))
    model = scratch / "model.tflite"
    with model.open("wb") as file:
        file.write(pack(net.model))
        for buffer, row in zip(net.model.buffers[1:], noise(2, width), strict=True):
            file.seek(buffer.offset + size - row.nbytes)
            file.write(row.tobytes())

    plan, folder = split(model, "--shards", 1)
    assert weights_of(plan) == [2 * size]
    assert [buffer.offset > 0 for buffer in unpack(folder / "shard-0.tflite").buffers] == [False, False, True]
    check_splits([(plan, folder)], model, [np.int32([rows - 1])])
