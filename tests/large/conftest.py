import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("command", "harness", "limits")

import command  # noqa: E402
import limits  # noqa: E402


def pytest_sessionstart():
    command.executable()
    if not os.environ.get("FXGRAPH_MODELS"):
        raise pytest.UsageError("set FXGRAPH_MODELS to a folder in which to keep the exported models")


@pytest.fixture
def models():
    folder = Path(os.environ["FXGRAPH_MODELS"])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def litert_torch(models):
    """The python of an environment with litert-torch, which needs an older torch than the tests."""
    folder = models / "litert-torch"
    if not list(folder.glob("lib/*/site-packages/litert_torch")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "litert-torch==0.10.0"], check=True)
    return folder / "bin/python"


@pytest.fixture
def scratch(tmp_path):
    """pytest would keep gigabytes of shards."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def refuses(scratch):
    return functools.partial(limits.require_refusal, scratch / "input")
