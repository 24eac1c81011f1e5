"""An operator with bodies is one node, which owns the weights that they use."""

import pytest
import torch
from command import FIXTURES, fxgraph, refusal
from harness import Original
from layers import LAYER_BYTES, batch, exported
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.while_loop import while_loop

EITHER_SIGN = [(batch().abs(),), (-batch().abs(),)]


def test_both_branches_of_the_fixture(tmp_path):
    others = [torch.ones(4, 16), -torch.ones(4, 16)]
    Original(FIXTURES / "control_flow.pt2", tmp_path, others).split_every_way(reaching=3)


def cond_with_captures(m, x):
    early = m.a(x)
    y = m.b(early)
    left, right = torch.cond(x.sum() > 0, lambda: (m.c(y), early * 2), lambda: (early + y, y.cos()))
    return m.d(left) + right


def nested_cond(m, x):
    def inner(y):
        return torch.cond(y.mean() > 0, lambda y: m.b(y), lambda y: y.sin(), (y,))

    return m.d(torch.cond(x.sum() > 0, inner, lambda y: m.c(y), (m.a(x),)))


def cond_on_an_item(m, x):
    is_positive = (m.a(x).sum() > 0).item()
    return m.d(torch.cond(is_positive, lambda y: m.c(y), lambda y: y.cos(), (m.b(x),)))


def loop(m, x):
    _, y = while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, m.b(y).tanh()), (torch.tensor(0), m.a(x)))
    return m.d(m.c(y))


def mapped(m, x):
    return m.d(m.c(map_rows(lambda row, scale: m.b(row) * scale, m.a(x), x[0])))


def without_gradients(m, x):
    y = m.a(x)
    with torch.no_grad():
        z = m.b(y)
        w = z.relu()
    return m.d(m.c(z) + w)


def autocast(m, x):
    y = m.a(x)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        z = m.b(y)
    return m.d(m.c(z.float()))


@pytest.mark.parametrize(
    "forward", [cond_with_captures, nested_cond, cond_on_an_item, loop, mapped, without_gradients, autocast]
)
def test_bodies_travel_with_their_node(saved, forward):
    saved(exported(forward), EITHER_SIGN).split_every_way(reaching=3)


def test_a_cond_needs_the_weights_of_both_branches(saved):
    plans = saved(exported(nested_cond)).split_at_every_budget()
    assert [shard["weight_bytes"] // LAYER_BYTES for shard in plans[-1]["shards"]] == [1, 2, 1]


def test_a_cond_on_a_size(saved):
    def forward(m, x):
        many = x.shape[0] > 4
        return m.d(torch.cond(many, lambda y: m.c(y), lambda y: y.cos(), (m.b(m.a(x)),)))

    program = exported(forward, dynamic=({0: torch.export.Dim("rows")},))
    saved(program, [batch(7)]).split_every_way(reaching=4)


def test_random_numbers_in_a_body_keep_their_order(saved):
    def forward(m, x):
        with torch.no_grad():
            used_last = torch.randn(4, 8)
        y = m.b(m.a(x) + torch.rand_like(x))
        return m.d(m.c(y)) + used_last

    saved(exported(forward)).split_every_way(reaching=4)


def test_a_block_around_the_whole_model_is_explained(tmp_path):
    program = exported(torch.no_grad()(lambda m, x: m.d(m.c(m.b(m.a(x))))))
    torch.export.save(program, tmp_path / "model.pt2")
    assert "run_decompositions" in refusal(1, "split", tmp_path / "model.pt2", "--budget", LAYER_BYTES)
    torch.export.save(program.run_decompositions({}), tmp_path / "model.pt2")
    assert not fxgraph("split", tmp_path / "model.pt2", "--budget", LAYER_BYTES).stderr
