"""What a call does beside giving results: it rewrites buffers, draws numbers and prints."""

import pytest
import torch
from harness import Pipeline
from layers import FORMS, WIDTH, batch, exported, in_form
from run_plan import run_plan
from torch import nn
from torch.nn import functional


@FORMS
def test_a_buffer_that_is_read_early_and_written_late(saved, decomposed):
    def forward(m, x):
        y = m.b(m.a(x) + m.memory)
        m.memory.add_(y.detach().mean(0))
        return m.d(m.c(y))

    program = exported(forward, memory=nn.Buffer(torch.randn(WIDTH)))
    saved(in_form(program, decomposed)).split_every_way(reaching=2)


@FORMS
def test_a_buffer_that_is_written_early_and_read_late(saved, decomposed):
    def forward(m, x):
        y = m.a(x)
        m.memory[:4].add_(y.detach()[0, :4])
        return m.d(m.c(m.b(y) + m.memory))

    program = exported(forward, memory=nn.Buffer(torch.randn(WIDTH)))
    saved(in_form(program, decomposed)).split_every_way(reaching=2)


@FORMS
def test_a_counter_that_depends_on_no_input(saved, decomposed):
    def forward(m, x):
        m.calls.add_(1)
        return m.d(m.c(m.b(m.a(x) * m.calls) + m.calls))

    program = exported(forward, calls=nn.Buffer(torch.zeros(())))
    saved(in_form(program, decomposed)).split_every_way(reaching=2)


@FORMS
@pytest.mark.parametrize("kind", ["batch", "instance"])
def test_a_norm_in_training_mode_writes_its_statistics(saved, kind, decomposed):
    def forward(m, x):
        y = m.norm(m.a(x).t().unsqueeze(0)).squeeze(0).t()
        return m.d(m.c(m.b(y) + m.norm.running_mean))

    norm = {"batch": nn.BatchNorm1d, "instance": nn.InstanceNorm1d}[kind](WIDTH, track_running_stats=True)
    saved(in_form(exported(forward, norm=norm), decomposed)).split_every_way(reaching=2)


@FORMS
def test_a_cache_outlasts_shards_that_are_loaded_afresh(saved, decomposed):
    def forward(m, x):
        m.cache.copy_(torch.cat([m.cache[1:], m.a(x).detach()[:1]]))
        m.steps.add_(1)
        return m.d(m.c(m.b(x) + m.cache) * m.steps)

    buffers = {
        "cache": nn.Buffer(torch.randn(4, WIDTH)),
        "steps": nn.Buffer(torch.tensor(0), persistent=False),
    }
    original = saved(in_form(exported(forward, **buffers), decomposed))
    plan = original.split("--shards", 3)
    assert {external["name"] for external in plan["externals"] if external["kind"] == "state"} == set(buffers)
    whole, state = torch.export.load(original.path).module(), {}
    for x in (batch(), batch(), batch()):
        assert torch.equal(run_plan(original.folder, [x], state=state)[0], whole(x))


def test_a_lookup_that_renormalises_its_table(saved):
    def forward(m, x):
        y = m.b(m.a(x @ m.table.weight))
        return m.d(m.c(y + m.table(y.argmax(dim=1))))

    saved(exported(forward, table=nn.Embedding(WIDTH, WIDTH, max_norm=1.0))).split_every_way(reaching=2)


@FORMS
def test_random_operators_keep_their_order(saved, decomposed):
    def forward(m, x):
        used_last = torch.randn(4, WIDTH)
        torch.rand(3)
        left = functional.dropout(m.a(x), 0.5, training=True)
        right = m.b(x + torch.rand_like(x))
        shared = torch.empty(WIDTH).normal_()
        return m.d(m.c(left * shared) + right) + used_last * shared

    saved(in_form(exported(forward), decomposed)).split_every_way(reaching=4)


@FORMS
def test_printing_keeps_its_order(saved, decomposed, capfd):
    def forward(m, x):
        y = m.b(m.a(x))
        torch.ops.aten._print("<first>")
        y = m.c(y)
        torch.ops.aten._print("<second>")
        return m.d(y)

    original = saved(in_form(exported(forward), decomposed))
    original.split_every_way(reaching=2)
    capfd.readouterr()
    Pipeline(original.folder)([batch()])
    assert capfd.readouterr().out.split() == ["<first>", "<second>"]
