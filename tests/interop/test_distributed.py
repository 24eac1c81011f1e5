"""A plan as a pipeline on torch.distributed: examples/distributed."""

import json
import os
import subprocess
import sys

import pytest
import torch
from command import ROOT
from layers import WIDTH, batch, exported
from run_plan import difference
from torch import nn

ROW_BYTES = WIDTH * 4


def run_on_two_ranks(plan, batches, scratch):
    """The ranks meet through files, since a TCP store would listen on every interface."""
    torch.save(batches, scratch / "in.pt")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={scratch}/agents"]
    script = [ROOT / "examples/distributed/pipeline.py", plan, scratch / "in.pt", scratch / "out.pt"]
    settings = {
        "PYTHONPATH": str(ROOT / "scripts"),
        "GLOO_SOCKET_IFNAME": "lo",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    command = [*torchrun, *script, f"--init-method=file://{scratch}/ranks"]
    printed = subprocess.check_output(command, env=os.environ | settings, text=True, timeout=300)
    return torch.load(scratch / "out.pt"), json.loads(printed.splitlines()[-1])


def forward(m, x):
    skip = m.a(x)
    m.total.add_(skip.detach().sum(0))
    middle = m.b(skip + m.total)
    late = m.c(middle * skip)
    return m.d(late + skip) + x, skip.argmax()


@pytest.mark.parametrize("shards", [2, 4])
def test_two_ranks_give_the_outputs_and_send_the_traffic(saved, tmp_path, shards):
    rows = {0: torch.export.Dim("rows")}
    original = saved(exported(forward, dynamic=(rows,), total=nn.Buffer(torch.zeros(WIDTH))))
    plan = original.split("--shards", shards)
    assert any(external["kind"] == "state" for external in plan["externals"])
    batches = [[batch(count)] for count in (4, 7, 2, 3)]  # As many rows as four of the planned batch.

    outputs, sent = run_on_two_ranks(original.folder, batches, tmp_path)

    whole = torch.export.load(original.path).module()
    for ours, inputs in zip(outputs, batches, strict=True):
        assert difference(ours, whole(*inputs)) is None
    # The plan counts a tensor once for each shard that reads it. A rank receives it once, or has it.
    maker = {port["tensor"]: i for i, action in enumerate(plan["actions"]) for port in action["outputs"]}
    reads = [(port["tensor"], i) for i, action in enumerate(plan["actions"]) for port in action["inputs"]]
    crossings = [(tensor, reader) for tensor, reader in reads if tensor in maker]
    assert plan["traffic_bytes"] == len(crossings) * 4 * ROW_BYTES
    between_ranks = {tensor for tensor, reader in crossings if maker[tensor] < shards // 2 <= reader}
    assert sent["traffic_bytes"] == len(between_ranks) * 16 * ROW_BYTES
    if shards == 2:
        assert sent["traffic_bytes"] == len(batches) * plan["traffic_bytes"]
    else:
        assert any(reader - maker[tensor] > 1 for tensor, reader in crossings), "no skip connection"
