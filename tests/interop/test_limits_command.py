"""Options that are out of range, and memory that runs out."""

import json

import pytest
from command import FIXTURES, MIB, fxgraph, refusal
from limits import LAYER, TINY_LM, capped, chain

# Options


@pytest.mark.parametrize(
    "words",
    [
        ["split", "--shards", 2**64],
        ["split", "--shards", "1e30"],
        ["split", "--budget", 2**64],
        ["split", "--budget", "1e30G"],
        ["split", "--effort", "1e999"],
        ["split", "--dim", f"s27={2**64}"],
        ["cuts", "--device-budget", 2**64],
        ["size", "--top", 2**64],
        ["size", "--max", 2**64],
        ["graph", "--depth", 2**64],
    ],
    ids=str,
)
def test_a_number_that_does_not_fit_names_its_option(words):
    assert words[1] in refusal(2, words[0], TINY_LM, *words[1:], **capped())


@pytest.mark.parametrize("size", [2**40, 2**64 - 1])
def test_a_dimension_that_overflows(size):
    assert str(TINY_LM) in refusal(2, "split", TINY_LM, "--dim", f"s27={size}", **capped())


@pytest.mark.parametrize("model", [LAYER, FIXTURES / "tied.safetensors"], ids=["graph", "checkpoint"])
@pytest.mark.parametrize("count", [2**31, 2**64 - 1])
def test_more_shards_than_could_ever_be(model, count):
    assert str(count) in refusal(1, "split", model, "--shards", count, **capped())


def test_the_largest_numbers_are_as_good_as_no_limit(tmp_path):
    (tmp_path / "graph.json").write_text(json.dumps(chain(*[{"bytes": 2**i} for i in range(59)])))

    def output(verb, *words):
        return fxgraph(verb, tmp_path / "graph.json", *words, **capped()).stdout

    assert output("size", "--top", 2**64 - 1) == output("size", "--top", 0)
    assert output("cuts", "--effort", "1e300") == output("cuts")
    assert output("split", "--shards", 3, "--effort", "1e300") == output("split", "--shards", 3)
    assert len(output("split", "--sweep").splitlines()) < 100


# Memory


@pytest.mark.parametrize(
    "command", [["size", "--json"], ["split", "--json"], ["analyze"], ["graph"]], ids=str
)
def test_running_out_of_memory_is_a_plain_message(tmp_path, command):
    """The cap rises until the command succeeds, so that memory runs out in every phase."""
    (tmp_path / "graph.json").write_text(json.dumps(chain(*[{"bytes": 64}] * 3000)))
    failures = 0
    for memory in range(2 * MIB, 128 * MIB, MIB // 2):
        done = fxgraph(*command, tmp_path / "graph.json", status=(0, 2), **capped(memory))
        if done.returncode == 0:
            break
        assert done.stderr.endswith("out of memory\n")
        failures += 1
    assert failures > 0
    assert done.returncode == 0
