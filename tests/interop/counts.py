"""What fxgraph counts in a model, and what torch does."""

import json

import torch
from command import fxgraph
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def analysis_of(path, key):
    (found,) = json.loads(fxgraph("analyze", path, "--with", key, "--json").stdout)
    return found["result"]


def bits_of(path, *options):
    return json.loads(fxgraph("bits", path, "--json", *options).stdout)


def counted_macs(module, inputs):
    """With plain attention, so that the count does not depend on which fused kernels torch knows."""
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        module(*inputs)
    return counter.get_total_flops() // 2
