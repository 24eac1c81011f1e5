import functools

import pytest

pytest.register_assert_rewrite("command", "harness", "limits", "operator_graphs")

import command  # noqa: E402
import limits  # noqa: E402
import torch  # noqa: E402
from harness import Original  # noqa: E402


def pytest_sessionstart():
    command.executable()
    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def saved(tmp_path):
    """Saves an exported program, to be compared with its shards on its examples and on `others`."""

    def save(program, others=()):
        torch.export.save(program, tmp_path / "model.pt2")
        return Original(tmp_path / "model.pt2", tmp_path, others)

    return save


@pytest.fixture
def refuses(tmp_path):
    return functools.partial(limits.require_refusal, tmp_path / "input")
