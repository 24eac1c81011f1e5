"""The limits that only hundreds of megabytes of input can reach."""

import numpy as np
from command import MIB
from limits import GIB
from tflite_fixtures import Net, pack


def test_json_of_too_many_values(refuses):
    refuses(b'{"fxgraph": 1, "x": [' + b"0," * 2**27 + b"0]}", "2^27 values", memory=512 * MIB)


def test_the_tables_of_a_tflite_shard(refuses, scratch):
    net = Net()
    x = net.input([1])
    for _ in range(3):
        x = net.apply("Own", x)
        net.graph.operators[-1].customOptions = np.zeros(90 * MIB, "uint8")
    net.returns(x)
    refuses(pack(net.model), "256 MiB", ["split", "--shards", 1, "-o", scratch / "out"], memory=GIB)
    assert not (scratch / "out").exists()
