"""A plan as a pipeline on torch.distributed: examples/distributed."""

import json
import os
import subprocess
import sys

import torch
from command import ROOT, fxgraph
from layers import WIDTH, batch, exported
from run_plan import difference
from torch import nn

TENSOR_BYTES = 4 * WIDTH * 4  # Of each that crosses, in the planned batch.

# One start for all the plans, since importing torch is most of the time.
EACH_PLAN = """
import sys, pipeline
inputs, *plans = sys.argv[1:]
for plan in plans:
    sys.argv[1:] = [plan, inputs, f"{plan}/outputs.pt", f"--init-method=file://{plan}/ranks"]
    pipeline.main()
"""


def run_on_two_ranks(plans, batches, scratch):
    """What each plan sent. The ranks meet through files: a TCP store would listen on every interface."""
    torch.save(batches, scratch / "inputs.pt")
    (scratch / "each_plan.py").write_text(EACH_PLAN)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={scratch}/agents"]
    settings = {
        "PYTHONPATH": f"{ROOT}/scripts:{ROOT}/examples/distributed",
        "GLOO_SOCKET_IFNAME": "lo",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    }
    command = [*torchrun, scratch / "each_plan.py", scratch / "inputs.pt", *plans]
    printed = subprocess.check_output(command, env=os.environ | settings, text=True, timeout=600)
    return [json.loads(line)["traffic_bytes"] for line in printed.splitlines() if line.startswith("{")]


def forward(m, x):
    skip = m.a(x)
    m.total.add_(skip.detach().sum(0))
    middle = m.b(skip + m.total)
    late = m.c(middle * skip)
    return m.d(late + skip) + x, skip.argmax()


def test_two_ranks_give_the_outputs_and_send_the_traffic(saved, tmp_path):
    rows = {0: torch.export.Dim("rows")}
    model = saved(exported(forward, dynamic=(rows,), total=nn.Buffer(torch.zeros(WIDTH)))).path
    folders = [tmp_path / "2", tmp_path / "4"]
    two, four = (
        json.loads(fxgraph("split", model, "--shards", f.name, "-o", f, "--json").stdout) for f in folders
    )
    assert any(external["kind"] == "state" for external in four["externals"])
    batches = [[batch(count)] for count in (4, 7, 2, 3)]  # As many rows as four planned batches.

    sent_by_two, sent_by_four = run_on_two_ranks(folders, batches, tmp_path)

    for folder in folders:
        whole = torch.export.load(model).module()
        for ours, inputs in zip(torch.load(folder / "outputs.pt"), batches, strict=True):
            assert difference(ours, whole(*inputs)) is None
    assert sent_by_two == len(batches) * two["traffic_bytes"] > 0

    # The plan counts a tensor once for each shard that reads it. A rank receives it once, or has it.
    maker = {port["tensor"]: i for i, action in enumerate(four["actions"]) for port in action["outputs"]}
    reads = [(port["tensor"], i) for i, action in enumerate(four["actions"]) for port in action["inputs"]]
    crossings = [(tensor, reader) for tensor, reader in reads if tensor in maker]
    assert any(reader - maker[tensor] > 1 for tensor, reader in crossings), "no skip connection"
    assert four["traffic_bytes"] == len(crossings) * TENSOR_BYTES
    between_ranks = {tensor for tensor, reader in crossings if maker[tensor] < 2 <= reader}
    assert sent_by_four == len(batches) * len(between_ranks) * TENSOR_BYTES
