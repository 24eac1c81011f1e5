"""One model, as each older torch saved it."""

import pytest
import torch
from command import FIXTURES, plan_for, refusal, size_of, weights_of
from harness import Original

TOO_OLD_TO_LOAD = ["2.4", "2.5"]
LOADABLE = ["2.6", "2.7", "2.8", "2.9"]
WEIGHT_BYTES = 4 * (9 * 16 + 17 * 8 + 8 * 8 + 8 + 8)


def fixture(release):
    return FIXTURES / f"torch-{release}.pt2"


@pytest.mark.parametrize("release", TOO_OLD_TO_LOAD + LOADABLE)
def test_size(release):
    report = size_of(fixture(release))
    assert sum(report["sections"].values()) == fixture(release).stat().st_size
    assert report["overview"]["total_tensor_data_size"] == WEIGHT_BYTES
    names = [{row["name"], *row["aliases"]} for row in report["tensor_data"]]
    assert {"first.weight", "last.weight"} in names
    assert {"encoder.2.0.weight"} in names
    assert {"scale"} in names


@pytest.mark.parametrize("release", TOO_OLD_TO_LOAD + LOADABLE)
def test_planning(release):
    plan = plan_for(fixture(release), "--budget", 900, "--strategy", "ordered")
    assert weights_of(plan) == [4 * (8 * 8 + 9 * 16), 4 * (17 * 8 + 8 + 8 * 8 + 8)]
    assert plan["traffic_bytes"] == 3 * 5 * 16 * 4
    assert [external["shape"] for external in plan["externals"]] == [[3, 5, 8], [6, 5, 8]]


@pytest.mark.parametrize("release", LOADABLE)
def test_shards_run(tmp_path, release):
    others = [(torch.randn(7, 2, 8), torch.randn(14, 2, 8))]
    Original(fixture(release), tmp_path, others).split_every_way(reaching=3)


@pytest.mark.parametrize("release", TOO_OLD_TO_LOAD)
def test_shards_that_torch_would_not_load_are_refused(tmp_path, release):
    message = refusal(2, "split", fixture(release), "--budget", 900, "-o", tmp_path / "out")
    assert "2.6" in message
    assert not (tmp_path / "out").exists()
