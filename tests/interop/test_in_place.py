"""Writes must reach every later reader, although each boundary copies."""

import random

import pytest
import torch
from command import FIXTURES
from harness import Original
from layers import FORMS, WIDTH, batch, exported, in_form
from torch.nn import functional


@torch.library.custom_op("fxgraph_test::double", mutates_args=["target"])
def double(target: torch.Tensor) -> None:
    target.mul_(2)


@torch.library.custom_op("fxgraph_test::drain", mutates_args=["target"])
def drain(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    result = source + target
    target.zero_()
    return result


drain.register_fake(lambda source, target: torch.empty_like(source))


def test_the_fixture_that_writes_through_a_view(tmp_path):
    Original(FIXTURES / "view_write.pt2", tmp_path).split_every_way(reaching=2)


def view_taken_before_the_write(m, x):
    y = m.a(x)
    view = y.t()
    z = m.b(x)
    y.add_(z)
    return m.d(m.c(view.t()))


def read_before_and_after_the_write(m, x):
    y = m.a(x)
    before = m.b(y)
    y[1:3].mul_(3)
    return m.d(m.c(y) + before)


def pieces_of_a_split(m, x):
    y = m.a(x).detach()
    left, right = y.chunk(2, dim=1)
    left.copy_(m.b(x).detach()[:, :4])
    right.neg_()
    return m.d(m.c(y))


def overlapping_views(m, x):
    y = m.a(x)
    row, column = y[0], y[:, 0]
    row.add_(m.b(x)[0])
    return m.d(m.c(x) * column.unsqueeze(1))


def written_base_is_returned(m, x):
    y = m.b(m.a(x))
    y.diagonal().copy_(m.c(x)[:, 0])
    return y, m.d(x)


def indexed_assignment(m, x):
    y = m.a(x)
    flat = y.view(-1)
    y[torch.arange(2)] = m.b(x)[:2]
    return m.d(m.c(flat.view(4, WIDTH)))


def out_argument(m, x):
    y = m.a(x).detach()
    view = y.view(-1)
    torch.add(m.b(x).detach(), x, out=y)
    return m.d(m.c(view.view(4, WIDTH)))


def two_out_arguments(m, x):
    y = m.a(x).detach()
    places = torch.zeros(4, WIDTH, dtype=torch.long)
    values, indices = y.t(), places.t()
    torch.sort(m.b(x).detach(), out=(y, places))
    return m.d(m.c(values.t()) + indices.t())


def foreach_operator(m, x):
    y, z = m.a(x), m.b(x)
    torch._foreach_mul_([y, z[0]], 2.0)
    return m.d(m.c(y) + z)


def dropout_returns_its_input(m, x):
    y = m.a(x)
    functional.dropout(y, training=False).add_(m.b(x))
    return m.d(m.c(y))


def conversions_return_their_input(m, x):
    y = m.a(x)
    y.to(torch.float32).type_as(x).reshape(-1).flatten().add_(m.b(x).flatten())
    return m.d(m.c(y))


def einsum_returns_a_view(m, x):
    y = m.a(x)
    torch.einsum("ij->ji", y).add_(m.b(x).t())
    return m.d(m.c(y))


def copy_of_a_strided_view(m, x):
    """`contiguous` copies this view, but would return a copy of the view as it is."""
    view = m.a(x)[:, :4]
    z = m.b(x)
    copy = view.contiguous()
    copy.add_(z[:, :4])
    return m.d(m.c(torch.cat([view, copy], dim=1)))


def copy_of_an_expanded_view(m, x):
    view = m.a(x)[:1].expand(4, WIDTH)
    z = m.b(x)
    copy = view.reshape(-1)
    copy.add_(z.flatten())
    return m.d(m.c(view + copy.view(4, WIDTH)))


def shape_changed_in_place(m, x):
    y = m.a(x).clone()
    z = m.b(y)
    y.unsqueeze_(0)
    return m.d(m.c(y) + z)


def buffer_made_in_forward(m, x):
    total = torch.zeros(4, WIDTH)
    total[0] += m.a(x)[0]
    total[1] += m.b(x)[1]
    return m.d(m.c(total))


def constant_written_in_forward(m, x):
    total = torch.tensor([1.0] * WIDTH)
    before = m.a(x) * total
    total += m.b(x).detach()[0]
    return m.d(m.c(before) + total)


def strides_that_reach_past_a_view(m, x):
    corner = m.a(x)[1:2, :2]
    z = m.b(x)
    return m.d(m.c(corner.as_strided((4, WIDTH), (4, 1)) + z))


def write_without_gradients(m, x):
    y = m.a(x)
    z = m.b(x)
    with torch.no_grad():
        y[0].add_(z[0])
        z = z.cos()
    return m.d(m.c(y) + z)


def view_without_gradients(m, x):
    y = m.a(x)
    with torch.no_grad():
        view = y.detach()[0]
    view.add_(m.b(x).detach()[0])
    return m.d(m.c(y))


def custom_operator_without_result(m, x):
    y = m.a(x).detach()
    before = m.b(y)
    double(y)
    return m.d(m.c(y) + before)


def custom_operator_with_result(m, x):
    y = m.a(x).detach()
    z = drain(m.b(x).detach(), y[:1])
    return m.d(m.c(y) + z)


@pytest.mark.parametrize(
    "forward",
    [
        view_taken_before_the_write,
        read_before_and_after_the_write,
        pieces_of_a_split,
        overlapping_views,
        written_base_is_returned,
        indexed_assignment,
        out_argument,
        two_out_arguments,
        foreach_operator,
        dropout_returns_its_input,
        conversions_return_their_input,
        einsum_returns_a_view,
        copy_of_a_strided_view,
        copy_of_an_expanded_view,
        shape_changed_in_place,
        buffer_made_in_forward,
        constant_written_in_forward,
        strides_that_reach_past_a_view,
        write_without_gradients,
        view_without_gradients,
        custom_operator_without_result,
        custom_operator_with_result,
    ],
)
def test_a_write_reaches_its_readers(saved, forward):
    saved(exported(forward)).split_every_way(reaching=2)


@pytest.mark.parametrize("forward", [pieces_of_a_split, custom_operator_with_result])
def test_a_functionalised_write_constrains_nothing(saved, forward):
    saved(exported(forward).run_decompositions()).split_every_way(reaching=4)


def test_a_write_whose_old_name_is_dead_constrains_nothing(saved):
    def forward(m, x):
        y = m.a(x).relu_()
        y += m.b(y)
        y += m.c(y).relu_()
        return m.d(y)

    saved(exported(forward)).split_every_way(reaching=4)


@FORMS
def test_a_written_input(saved, decomposed):
    def forward(m, x):
        y = m.b(m.a(x))
        x[0].add_(y[0].detach())
        return m.d(m.c(x))

    saved(in_form(exported(forward), decomposed)).split_every_way(reaching=2)


@FORMS
def test_an_input_that_is_written_twice(saved, decomposed):
    def forward(m, x, total):
        y = m.a(x)
        total += y.detach()
        total += m.b(y).detach()
        return m.d(m.c(y))

    saved(in_form(exported(forward, (batch(), batch())), decomposed)).split_every_way(reaching=2)


# Each keeps a tensor square, so that any step can follow any other.
VIEWS = [
    torch.t,
    torch.detach,
    lambda t: t.reshape(-1).view(WIDTH, WIDTH),
    lambda t: t.unsqueeze(0)[0],
    lambda t: t.contiguous(),
    lambda t: t.unsqueeze(0).unbind()[0],
    lambda t: functional.dropout(t, training=False),
]
WRITES = [
    lambda t, other: t.add_(other.clone()),
    lambda t, other: t.tanh_(),
    lambda t, other: t[1].fill_(0.5),
    lambda t, other: t[:, 2:4].copy_(other[:, :2].clone()),
    lambda t, other: t.split(4)[1].mul_(2),
]


def random_program(seed):
    """Four layers among views and writes, each on one of the latest tensors."""

    def forward(m, x):
        choose = random.Random(seed)
        tensors = [x.clone()]

        def recent():
            return choose.choice(tensors[-3:])

        for layer in (m.a, m.b, m.c, m.d):
            tensors.append(layer(recent()).detach())
            for _ in range(choose.randint(1, 3)):
                if choose.random() < 0.5:
                    tensors.append(choose.choice(VIEWS)(recent()))
                else:
                    result = choose.choice(WRITES)(recent(), recent())
                    tensors += [result] if result.shape == x.shape else []
        return tensors[-1] + recent(), choose.choice(tensors)

    return forward


@pytest.mark.parametrize("seed", range(20))
def test_a_random_program_of_views_and_writes(saved, seed):
    finest = saved(exported(random_program(seed), (batch(WIDTH),))).split_every_way(reaching=1)
    assert len(finest["shards"]) > 1
