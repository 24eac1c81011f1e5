"""Each shard stores the weights that it uses, byte for byte, and is charged by storage."""

import zipfile

import pytest
import torch
from command import FIXTURES, MIB, plan_for, refusal, size_of, strategies, weights_of
from counts import analysis_of, bits_of
from harness import Original, stored_weights
from layers import LAYER_BYTES, WIDTH, batch, exported, model
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor
from torchao.quantization import Int8WeightOnlyConfig, quantize_


def chain(m, x):
    return m.d(m.c(m.b(m.a(x))))


def linear(inputs, outputs):
    return nn.Linear(inputs, outputs, bias=False)


def test_tied_weights_are_sized_once_under_both_names(saved):
    table, head = nn.Embedding(1000, 64), linear(64, 1000)
    head.weight = table.weight
    report = size_of(saved(torch.export.export(nn.Sequential(table, head), (torch.tensor([1]),))).path)
    (tensor,) = report["tensor_data"]
    assert {tensor["name"], *tensor["aliases"]} == {"0.weight", "1.weight"}
    assert (tensor["numel"], tensor["num_bytes"], tensor["stored_bytes"]) == (64_000, 256_000, 256_000)
    assert report["overview"]["total_tensor_data_size"] == 256_000


def test_the_size_of_slices_and_unused_weights():
    path = FIXTURES / "tied.pt2"
    report = size_of(path)
    assert sum(report["sections"].values()) == report["overview"]["model_size"] == path.stat().st_size
    assert report["overview"]["total_tensor_data_size"] == sum(stored_weights(path)[0].values())
    sizes = {row["name"]: (row["num_bytes"], row["stored_bytes"]) for row in report["tensor_data"]}
    assert sizes["window"] == (64, 1000)
    assert sizes["unused"] == (128, 128)
    assert sizes["scale"] == (64, 64)
    assert sizes["shift"] == (400, 400)


def test_the_fixture_of_odd_weights(tmp_path):
    Original(FIXTURES / "tied.pt2", tmp_path).split_every_way(reaching=3)


def test_a_table_used_first_and_last_is_stored_twice(saved):
    table, head = nn.Embedding(1024, 1024), linear(1024, 1024)
    head.weight = table.weight
    layers = nn.Sequential(table, linear(1024, 768), linear(768, 1024), head)
    original = saved(torch.export.export(layers, (torch.tensor([1, 2]),)))
    for strategy in strategies():
        plan = original.split("--strategy", strategy, budgets=[8 * MIB])
        assert weights_of(plan) == [7 * MIB, 7 * MIB]
        assert plan["duplicated_bytes"] == 4 * MIB
        assert weights_of(original.split("--strategy", strategy, budgets=[10 * MIB])) == [10 * MIB]


def test_a_weight_over_the_budget_is_named_before_anything_is_written(saved, tmp_path):
    layers = nn.Sequential(linear(256, 1024), linear(1024, 2560), nn.AdaptiveAvgPool1d(512), linear(512, 512))
    path = saved(torch.export.export(layers, (torch.randn(1, 256),))).path
    for strategy in strategies():
        message = refusal(
            1, "split", path, "--budget", "4MiB", "--strategy", strategy, "-o", tmp_path / "out"
        )
        assert "1.weight" in message
        assert "10 MiB" in message
        assert not (tmp_path / "out").exists()
    assert plan_for(path, "--budget", 10 * MIB)
    assert not plan_for(path, "--budget", 10 * MIB - 1)


FLOATS = [torch.bfloat16, torch.float16, torch.float64, torch.float8_e4m3fn, torch.float8_e5m2]
INTEGERS = [torch.bool, torch.int8, torch.uint8, torch.int16, torch.uint16, torch.int32]


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS, torch.complex64], ids=str)
@pytest.mark.filterwarnings("ignore:Casting complex values")
def test_weights_and_crossings_of_each_type(saved, dtype):
    def forward(m, x):
        narrow = (x.abs() * 4).to(dtype)
        return m.a(narrow.float()) * m.scale.float()

    original = saved(exported(forward, scale=nn.Buffer((torch.rand(WIDTH) * 4).floor().to(dtype))))
    plan = original.split("--cut-after", "to")
    assert plan["traffic_bytes"] == 4 * WIDTH * dtype.itemsize
    assert weights_of(plan) == [0, LAYER_BYTES + WIDTH * dtype.itemsize]


def test_empty_and_scalar_tensors(saved):
    def forward(m, x):
        y = m.a(x)
        nothing = y[:0] + m.empty
        return m.c(torch.cat([m.b(y) * m.scalar, nothing, m.also_empty])), nothing

    members = {"empty": nn.Parameter(batch(0)), "also_empty": nn.Buffer(batch(0))}
    saved(exported(forward, scalar=nn.Parameter(torch.tensor(2.0)), **members)).split_every_way(reaching=3)


def test_weights_that_are_not_contiguous(saved):
    layers = {name: linear(WIDTH, WIDTH) for name in "abcd"}
    layers["a"].weight = nn.Parameter(batch(WIDTH).t())
    layers["b"].weight = nn.Parameter(batch(2 * WIDTH)[1::2])
    layers["c"].weight = nn.Parameter(batch(1).expand(WIDTH, WIDTH))
    saved(exported(chain, **layers)).split_every_way(reaching=3)


def test_different_views_of_one_storage(saved):
    whole = batch(2 * WIDTH)
    layers = {name: linear(WIDTH, WIDTH) for name in "ad"}
    layers["a"].weight = nn.Parameter(whole[:WIDTH])
    layers["d"].weight = nn.Parameter(whole[WIDTH:])
    original = saved(exported(chain, whole=nn.Parameter(whole), **layers))
    assert weights_of(original.split()) == [whole.nbytes + 2 * LAYER_BYTES]
    original.split_every_way(reaching=3)


def test_a_layer_that_is_called_twice(saved):
    saved(exported(lambda m, x: m.a(m.c(m.b(m.a(x)))))).split_every_way(reaching=3)


def test_a_value_made_from_weights_and_used_far_apart(saved):
    def forward(m, x):
        weight = (m.packed.float() * m.step).t()
        return m.c(m.b(m.a(x @ weight))) @ weight

    packed = nn.Buffer(torch.randint(-9, 9, (WIDTH, WIDTH), dtype=torch.int8))
    saved(exported(forward, packed=packed, step=torch.tensor(0.1))).split_every_way(reaching=3)


def test_weights_with_unusual_names(saved):
    layers = nn.ModuleDict({name: nn.Linear(WIDTH, WIDTH) for name in ("größe", "a b", "x[0,1]")})

    def forward(m, x):
        for layer in m.layers.values():
            x = layer(x)
        return x

    saved(exported(forward, layers=layers)).split_every_way(reaching=3)


def test_a_tensor_subclass(saved):
    layer = linear(WIDTH, WIDTH)
    layer.weight = nn.Parameter(TwoTensor(batch(WIDTH), batch(WIDTH)))

    def forward(m, x):
        pair = m.b(m.a(x))
        return m.d(m.c(pair.a + pair.b))

    saved(exported(forward, b=layer)).split_every_way(reaching=2)


def test_a_quantised_subclass_weighs_what_it_holds(tmp_path):
    module = nn.Sequential(nn.Linear(64, 64, bias=False), nn.Linear(64, 32, bias=False))
    quantize_(module, Int8WeightOnlyConfig())
    held = {
        name: sum(getattr(weight, part).nbytes for part in weight.__tensor_flatten__()[0])
        for name, weight in module.named_parameters()
    }
    path = tmp_path / "quantised.pt2"
    torch.export.save(torch.export.export(module, (torch.ones(1, 64),)), path)
    size = size_of(path)
    assert {row["name"]: row["num_bytes"] for row in size["tensor_data"]} == held
    assert size["overview"]["total_tensor_data_size"] == size["sections"]["tensors"] == sum(held.values())
    assert bits_of(path)["model"] == 8 * sum(held.values())
    assert analysis_of(path, "parameters")["total"] == 64 * 96


def test_weights_without_data_are_not_written(tmp_path):
    path = tmp_path / "meta.pt2"
    torch.export.save(torch.export.export(model(chain).to("meta"), (batch().to("meta"),)), path)
    assert size_of(path)["overview"]["total_tensor_data_size"] == 0
    message = refusal(2, "split", path, "-o", tmp_path / "out")
    assert "a.weight" in message
    assert not (tmp_path / "out").exists()


def test_an_archive_that_was_zipped_again(tmp_path):
    path = tmp_path / "deflated.bin"
    with (
        zipfile.ZipFile(FIXTURES / "tied.pt2") as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in sorted(old.namelist()):
            new.writestr(name.replace("tied/", "renamed/"), old.read(name))
    assert sum(size_of(path)["sections"].values()) == path.stat().st_size
    Original(path.rename(path.with_suffix(".pt2")), tmp_path).split_every_way(reaching=3)


def test_entries_share_one_limit_on_inflating(tmp_path):
    path = tmp_path / "inflating.pt2"
    with (
        zipfile.ZipFile(FIXTURES / "tied.pt2") as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name) + b" " * (30 << 20) * name.endswith(".json"))
    assert "inflates to over 64 MiB" in refusal(2, "size", path)


def test_damaged_example_inputs_do_not_stop_a_split(tmp_path):
    path = tmp_path / "model.pt2"
    with zipfile.ZipFile(FIXTURES / "tied.pt2") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, b"damaged" if "sample_inputs" in name else old.read(name))
    assert len(plan_for(path, "--shards", 2, "-o", tmp_path / "out")["shards"]) == 2
