"""Symbolic sizes: only tensors cross, and the shards take every size that the model took."""

import pytest
import torch
from command import FIXTURES, plan_for, refusal, strategies
from harness import Original, Pipeline
from layers import WIDTH, batch, exported
from torch.export import Dim

TINY_LM = FIXTURES / "tiny_lm.pt2"
ROWS = ({0: Dim.DYNAMIC},)


def tokens(length):
    return torch.randint(256, (1, length))


def size_read_early_and_used_late(m, x):
    rows = x.shape[0]
    values, places = m.b(m.a(x)).max(dim=0)
    return m.d(m.c(values + places).expand(rows, WIDTH)) + torch.arange(rows).unsqueeze(1)


def halved(m, x):
    y = m.a(x)[: x.shape[0] // 2]
    return m.d(m.c(m.b(y)).reshape(y.shape[0], 2, 4).flatten(1))


def halved_then_whole(m, x):
    y = m.b(m.a(x)[::2])
    return m.d(m.c(y).sum(0).expand(x.shape[0], WIDTH))


def doubled_and_padded(m, x):
    y = m.a(x)
    z = m.b(torch.cat([y, y, y[:1]]))
    return m.d(m.c(z)[: x.shape[0]] + y)


def squared(m, x):
    y = m.a(x)
    pairs = m.b((y.unsqueeze(0) + y.unsqueeze(1)).flatten(0, 1))
    return m.d(m.c(pairs).view(x.shape[0], x.shape[0], WIDTH).sum(0))


def size_as_a_number(m, x):
    scale = 1 / x.shape[0]
    return m.d(m.c(m.b(m.a(x) * scale)) * scale), x.shape[0] * 2


@pytest.mark.parametrize(
    "forward",
    [size_read_early_and_used_late, halved, halved_then_whole, doubled_and_padded, squared, size_as_a_number],
)
def test_a_dynamic_batch(saved, forward):
    program = exported(forward, (batch(6),), dynamic=ROWS)
    finest = saved(program, [batch(9), batch(14)]).split_every_way(reaching=4)
    assert not finest["traffic_partial"]


def test_a_size_of_an_activation_that_is_not_at_hand(saved):
    def forward(m, x):
        y = m.a(x)[::2]
        return m.d(m.c(m.b(y.sum(0))).expand(y.shape[0], WIDTH))

    saved(exported(forward, (batch(6),), dynamic=ROWS), [batch(9)]).split_every_way(reaching=2)


def test_an_input_whose_size_derives_from_another(saved):
    def forward(m, x, longer):
        return m.d(m.c(m.b(longer)).sum(0) + m.a(x))

    rows = Dim("rows", max=100)
    program = exported(forward, (batch(3), batch(7)), dynamic=({0: rows}, {0: 2 * rows + 1}))
    saved(program, [(batch(5), batch(11))]).split_every_way(reaching=4)


def test_a_dynamic_integer_input(saved):
    def forward(m, x, count):
        return m.d(m.c(m.b(m.a(x) * count).repeat(count, 1)) + count)

    program = exported(forward, (batch(), 3), dynamic=(None, Dim.DYNAMIC))
    saved(program, [(batch(), 5)]).split_every_way(reaching=4)


def nonzero(m, x):
    y = m.a(x)
    return m.d(m.c(m.b(y[(x[:, 0] > 0).nonzero().squeeze(1)])))


def masked_count_used_late(m, x):
    y = m.a(x)[x[:, 0] > 0]
    return m.d(m.c(m.b(y).sum(0)) + torch.ones(y.shape[0], WIDTH))


def item_as_a_size(m, x):
    count = (x[:, 0] > 0).sum().item()
    torch._check(count >= 0)
    y = m.b(m.a(x).sum(0) + torch.ones(count, WIDTH))
    return m.d(m.c(y) * count)


def item_as_a_number(m, x):
    scale = m.a(x).sum().item()
    return m.d(m.c(m.b(x * scale) + scale))


@pytest.mark.parametrize("forward", [nonzero, masked_count_used_late, item_as_a_size, item_as_a_number])
def test_a_size_that_depends_on_data(saved, forward):
    others = [batch().abs(), -batch().abs(), batch()]
    saved(exported(forward), others).split_every_way(reaching=2)


def test_a_tensor_of_unknown_size_may_cross(saved):
    plan = saved(exported(nonzero)).split_at_every_budget()[-1]
    assert len(plan["shards"]) == 4
    assert plan["traffic_partial"]


def test_an_assertion_is_never_dropped(saved):
    def forward(m, x):
        y = m.b(m.a(x))
        torch._assert_async((x < 100).all(), "too large")
        return m.d(m.c(y))

    original = saved(exported(forward))
    for strategy in strategies():
        original.split("--shards", 4, "--strategy", strategy)
        with pytest.raises(RuntimeError, match="too large"):
            Pipeline(original.folder)([batch() + 200])


@pytest.mark.parametrize("budget", [25_000, 64_000])
def test_the_language_model_at_other_lengths(tmp_path, budget):
    original = Original(TINY_LM, tmp_path, [tokens(2), tokens(64)])
    for strategy in strategies():
        assert len(original.split("--strategy", strategy, budgets=[budget])["shards"]) > 2


def test_planning_for_another_size(tmp_path):
    ((symbol, hint),) = plan_for(TINY_LM)["dims"].items()
    assert hint == 32
    original = Original(TINY_LM, tmp_path, [tokens(32)], planned=tokens(50))
    plan = original.split("--dim", f"{symbol}=50", budgets=[64_000])
    assert plan["dims"] == {symbol: 50}
    assert plan["externals"][0]["shape"] == [1, 50]


def test_derived_sizes_follow_the_given_one(saved, tmp_path):
    path = saved(exported(halved, (batch(6),), dynamic=ROWS)).path
    (symbol,) = plan_for(path)["dims"]
    plan = Original(path, tmp_path, planned=batch(21)).split("--dim", f"{symbol}=21", "--shards", 4)
    assert plan["traffic_bytes"] == 3 * 10 * WIDTH * 4


def test_an_unknown_symbol_is_refused():
    (symbol,) = plan_for(TINY_LM)["dims"]
    message = refusal(2, "split", TINY_LM, "--dim", "nonesuch=3")
    assert "nonesuch" in message
    assert symbol in message


def test_a_view_of_a_transposed_tensor_that_crosses(saved):
    def forward(m, x):
        turned = m.a(x).t()
        return m.b(x) + turned.t().view(-1).view(4, WIDTH)

    saved(exported(forward)).split_every_way(reaching=2)


def test_a_sparse_tensor_does_not_cross(saved):
    def forward(m, x):
        sparse = m.a(x).to_sparse()
        return m.b(x) + sparse.to_dense()

    plan = saved(exported(forward)).split("--strategy", "greedy", budgets=[300])
    assert [port["name"] for port in plan["actions"][0]["outputs"]] == ["linear"]


def test_a_size_crosses_without_the_tensor_that_it_came_from(saved):
    def forward(m, x):
        rows = x.shape[0]
        return m.d(m.c(m.b(m.a(x[:1]))).expand(rows, WIDTH))

    original = saved(exported(forward, (batch(6),), dynamic=ROWS))
    plan = original.split("--shards", 4)
    assert plan["externals"][0]["tensor"] in plan["actions"][0]["release"]
    assert plan["traffic_bytes"] == 3 * WIDTH * 4
