"""A .pt2 file holds no schemas, so the reader's lists of operators must cover torch's own."""

import re
from fnmatch import fnmatchcase

import pytest
import torch
import torch.ao.quantization.fx._decomposed  # Registers the library quantized_decomposed.
import torchao  # noqa: F401
from command import ROOT
from torch.utils._pytree import tree_leaves

HEADER = (ROOT / "include" / "fxgraph" / "formats" / "pt2" / "operators.hpp").read_text()
TABLES = {
    name: "".join(re.findall(r'"(.*?)"', strings)).split()
    for name, strings in re.findall(r'std::string_view (\w+) =((?:\s*".*?")+);', HEADER)
}


def is_listed(name, *tables):
    return any(fnmatchcase(name, pattern) for table in tables for pattern in TABLES[table])


def name_of(operator):
    return operator.overloadpacket.__name__


def is_in_place(operator):
    name = name_of(operator)
    return (name.endswith("_") and not name.endswith("__")) or is_listed(name, "in_place_operators")


@pytest.fixture(scope="module")
def operators():
    """Every overload in the libraries that the reader trusts. It assumes the worst of the rest."""
    found = []
    for full_name in torch._C._dispatch_get_all_op_names():
        library, name, overload = re.fullmatch(r"(\w+)::(\w+)\.?(.*)", full_name).groups()
        # A kernel may be registered for an operator that nothing defines.
        if is_listed(library, "plain_namespaces") and hasattr(getattr(torch.ops, library), name):
            found.append(getattr(getattr(getattr(torch.ops, library), name), overload or "default"))
    assert len(found) > 2000
    return found


def assert_all(subjects, holds):
    assert subjects
    missed = sorted({str(operator) for operator in subjects if not holds(operator)})
    assert not missed, " ".join(missed)


def marked(operator, *, written):
    """The position and schema of each argument that is written, or else only aliased."""
    arguments = enumerate(operator._schema.arguments)
    return [(place, a) for place, a in arguments if a.alias_info and a.alias_info.is_write == written]


def test_declared_views(operators):
    def is_covered(operator):
        only_first = [place for place, _ in marked(operator, written=False)] == [0]
        name = name_of(operator)
        return is_listed(name, "multi_view_operators") or (only_first and is_listed(name, "view_operators"))

    views = [op for op in operators if marked(op, written=False) and not marked(op, written=True)]
    assert_all(views, is_covered)


def test_declared_writes(operators):
    def is_covered(operator, place, argument):
        if argument.kwarg_only:
            return not is_listed(argument.name, "read_only_keywords")
        return (place == 0 and is_in_place(operator)) or is_listed(name_of(operator), "hidden_writers")

    writers = [operator for operator in operators if marked(operator, written=True)]
    assert_all(writers, lambda op: all(is_covered(op, *write) for write in marked(op, written=True)))


@pytest.mark.parametrize(
    ("tag", "tables"),
    [
        ("nondeterministic_seeded", ["random_operators"]),
        ("inplace_view", ["layout_bound_operators"]),
        ("maybe_aliasing_or_mutating", ["view_operators", "multi_view_operators", "hidden_writers"]),
    ],
)
def test_tags(operators, tag, tables):
    tagged = [operator for operator in operators if getattr(torch.Tag, tag) in operator.tags]
    assert_all(tagged, lambda operator: is_listed(name_of(operator), *tables))


def test_whatever_takes_a_generator_is_random(operators):
    drawing = [op for op in operators if any("Generator" in str(a.type) for a in op._schema.arguments)]
    assert_all(drawing, lambda operator: is_listed(name_of(operator), "random_operators"))


def trial_arguments(operator, tensor):
    """`tensor` first, and then the value of each type that is likeliest to change nothing."""
    neutral = {"Tensor": tensor.clone(), "int": 0, "float": 0.0, "bool": False, "List[int]": tensor.shape}
    first, *rest = (a for a in operator._schema.arguments if not a.has_default_value())
    return {"Tensor": tensor, "List[Tensor]": [tensor]}[str(first.type)], *(
        neutral[str(a.type)] for a in rest
    )


@pytest.mark.filterwarnings("ignore")
def test_views_that_no_schema_declares(operators):
    """An operator that is made of others may return its argument, whatever its schema says."""

    def returns_its_argument(operator, tensor):
        try:
            results = tree_leaves(operator(*trial_arguments(operator, tensor)))
            return any(torch._C._is_alias_of(r, tensor) for r in results if isinstance(r, torch.Tensor))
        except (RuntimeError, LookupError, ValueError, TypeError):
            return False

    # Private operators trust their callers, so they get no guessed arguments.
    composite = torch._C.DispatchKey.CompositeImplicitAutograd
    public = [op for op in operators if op.namespace == "aten" and not name_of(op).startswith("_")]
    tried = [op for op in public if op.has_kernel_for_dispatch_key(composite) and not op._schema.is_mutable]
    shapes = [(), (2,), (2, 2), (2, 2, 2)]
    views = [op for op in tried if any(returns_its_argument(op, torch.ones(shape)) for shape in shapes)]
    assert_all(views, lambda op: is_listed(name_of(op), "view_operators", "multi_view_operators"))
