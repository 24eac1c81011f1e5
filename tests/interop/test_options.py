"""The options of `split`, on shards that then run."""

import itertools
import json

import pytest
import torch
from command import FIXTURES, KIB, fxgraph, plan_for, refusal, strategies, weights_of
from harness import Original, stored_weights
from layers import LAYER_BYTES, WIDTH, batch
from torch import nn

TINY_LM = FIXTURES / "tiny_lm.pt2"


@pytest.fixture
def blocks(saved):
    """The modules 0, 1 and 2, each of two equal layers."""
    pairs = [nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(3)]
    return saved(torch.export.export(nn.Sequential(*pairs), (batch(),)))


def layers_in(plan):
    return [weight / LAYER_BYTES for weight in weights_of(plan)]


@pytest.mark.parametrize(("count", "largest"), [(1, 6), (2, 3), (3, 2), (4, 2), (6, 1)])
def test_a_number_of_shards(blocks, count, largest):
    for strategy in strategies():
        layers = layers_in(blocks.split("--shards", count, "--strategy", strategy))
        assert (len(layers), max(layers)) == (count, largest)


def test_more_shards_than_nodes(blocks):
    refusal(1, "split", blocks.path, "--shards", 10)


def test_a_budget_for_each_stage(blocks):
    for strategy in strategies():
        plan = blocks.split("--strategy", strategy, budgets=[3 * LAYER_BYTES, LAYER_BYTES])
        assert layers_in(plan) == [3, 1, 1, 1]


def test_modules_kept_whole(blocks):
    for strategy in strategies():
        assert layers_in(blocks.split("--strategy", strategy, budgets=[3 * LAYER_BYTES])) == [3, 3]
        plan = blocks.split("--keep", "?", "--strategy", strategy, budgets=[3 * LAYER_BYTES])
        assert layers_in(plan) == [2, 2, 2]
    refusal(1, "split", blocks.path, "--keep", "1", "--budget", LAYER_BYTES)


@pytest.mark.parametrize(("name", "layers"), [("0", [2, 4]), ("2.0", [5, 1]), ("relu", [1, 5])])
def test_a_forced_cut(blocks, name, layers):
    for strategy in strategies():
        assert layers_in(blocks.split("--cut-after", name, "--strategy", strategy)) == layers


def test_the_blocks_of_the_language_model_kept_whole(tmp_path):
    original = Original(TINY_LM, tmp_path)
    plan = original.split("--keep", "blocks.*", budgets=[48 * KIB])
    names = [stored_weights(original.folder / shard["model"])[1] for shard in plan["shards"]]
    held = [{name.split(".")[1] for name in shard if name.startswith("blocks.")} for shard in names]
    assert sorted(itertools.chain(*held)) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("option", ["--keep", "--cut-after"])
def test_a_mistyped_name_gets_a_suggestion(option):
    assert "blocks.1.mlp" in refusal(2, "split", TINY_LM, option, "blocks.1.mpl")


def test_the_printed_plan_is_the_written_one(blocks):
    assert blocks.split("--shards", 3) == plan_for(blocks.path, "--shards", 3)


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for name in "ab":
        fxgraph("split", TINY_LM, "--budget", "64KiB", "-o", tmp_path / name)
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()


def test_a_shard_can_be_split_again(tmp_path):
    outer = Original(TINY_LM, tmp_path)
    outer.split("--shards", 2)
    plan = json.loads((outer.folder / "plan.json").read_text())
    first = torch.export.load(outer.folder / plan["actions"][0]["model"]).module()

    def inputs_of_second(length):
        tokens = torch.randint(256, (1, length))
        names = [port["tensor"] for port in plan["actions"][0]["outputs"]]
        tensors = dict(zip(names, first(tokens), strict=True)) | {plan["externals"][0]["tensor"]: tokens}
        return [tensors[port["tensor"]].detach() for port in plan["actions"][1]["inputs"]]

    (tmp_path / "again").mkdir()
    second = outer.folder / plan["actions"][1]["model"]
    inner = Original(second, tmp_path / "again", [inputs_of_second(9)], planned=inputs_of_second(32))
    assert len(inner.split(budgets=[32 * KIB])["shards"]) > 2
