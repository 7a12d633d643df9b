"""Renders a chat template as transformers does, but within limits of time and size.

A template is a program that comes with a model file. Jinja's sandbox keeps it from Python; here,
each value that it makes is also charged to a budget, and steps that multiply are checked first.
"""

import json
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import lru_cache, wraps
from types import BuiltinMethodType, GeneratorType
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from jumpseat.errors import JumpseatError

MAX_TEMPLATE = 1 << 17  # characters
MAX_CHARACTERS = 1 << 25  # characters, over all values
MAX_SECONDS = 5

_ITEM_COST = 16  # what an item of a list costs, in characters
_BUDGET = "the budget"  # no template can spell this name
# Those that pad or format, to any width that the template names, are left out.
_FILTERS = """abs capitalize count d default dictsort first float int items last length list lower
    map max min reject rejectattr reverse safe select selectattr sort string title trim unique
    upper"""
_METHODS = """capitalize count endswith find get index isdigit items join keys lower lstrip
    partition removeprefix removesuffix replace rfind rpartition rsplit rstrip split splitlines
    startswith strip title upper values"""


def render(template: str, variables: Mapping[str, Any]) -> str:
    try:
        return _compile(template).render({**variables, _BUDGET: _RenderBudget()})
    except Exception as error:  # a program may fail in any way
        raise JumpseatError(f"The model's chat template refused the messages: {error}") from error


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        _refuse("it makes too much text")


def _size(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, Mapping):
        value = value.items()
    if isinstance(value, Collection):
        return sum(_ITEM_COST + _size(item) for item in value)
    return value.bit_length() if isinstance(value, int) else 1


def _factor_size(factor: Any) -> int:
    return abs(factor) if isinstance(factor, int) else _size(factor)


class _RenderBudget:
    """Counts the CPU time and the characters that one rendering has used."""

    def __init__(self) -> None:
        self._spent, self._deadline = 0, time.thread_time() + MAX_SECONDS

    def charge(self, value: Any) -> Any:
        if time.thread_time() > self._deadline:
            _refuse("it takes too long")
        if isinstance(value, GeneratorType):
            return (self.charge(item) for item in value)
        self._spent += _size(value)
        _check_size(self._spent)
        return value


class _MeteringTransformer(NodeTransformer):
    """Rewrites a template so that all it builds, writes or loops over is charged to the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(_charge_node(nodes.Const(0))))
            node.test = node.test and _charge_node(node.test)
        elif isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = [_charge_node(part) for part in node.nodes]
        elif isinstance(node, nodes.List | nodes.Tuple) and getattr(node, "ctx", "load") == "load":
            node.items = [_charge_node(item) for item in node.items]
        elif isinstance(node, nodes.Pair | nodes.Keyword):
            node.value = _charge_node(node.value)
        elif isinstance(node, nodes.BinExpr | nodes.Call | nodes.Filter | nodes.Getitem):
            return _charge_node(node)
        return node


def _charge_node(node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, _BUDGET, [], [], None, None, lineno=node.lineno)


class _OpaqueNamespace(Namespace):
    """Jinja's namespace, with a repr that hides its contents."""

    def __repr__(self) -> str:  # not what it holds, which no budget has counted
        return "<Namespace>"


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, which also limits operators and methods that can make huge values."""

    intercepted_binops = frozenset(("*", "**", "%"))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or (operator == "%" and isinstance(left, str)):
            _refuse(f"it uses {operator} in a way that Jumpseat does not run")
        if operator == "*":
            _check_size(_factor_size(left) * _factor_size(right))
        return super().call_binop(context, operator, left, right)

    def wrap_str_format(self, value: Any) -> None:
        return None  # leaves str.format a built-in method, which `call` refuses

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(function, "__self__", None)
        if isinstance(function, BuiltinMethodType) or isinstance(owner, str):
            if function.__name__ not in _METHODS.split():
                _refuse(f"it calls {function.__name__}, which Jumpseat does not run")
            if function.__name__ in ("join", "replace"):
                return _guard_growth(lambda _, *rest: function(*rest))(owner, *args)
        return super().call(context, function, *args, **kwargs)


def _guard_growth(function: Callable[..., Any]) -> Callable[..., Any]:
    """Checks the size of the result first, for functions such as join and replace.

    They may put one argument between all the parts of another.
    """

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        given = [list(arg) if isinstance(arg, Iterator) else arg for arg in args]
        *_, second, first = sorted([0, *map(_size, (*given, *kwargs.values()))])
        _check_size(first * second)
        return function(*given, **kwargs)

    return guarded


def _to_json(value: Any, ensure_ascii: bool = False, indent: Any = None, **settings: Any) -> str:
    """The `tojson` filter of transformers. Jinja's own escapes HTML and sorts the keys."""
    if len(str(settings)) > 80 or not 0 <= (indent or 0) <= 16:
        _refuse("it lays out JSON too widely")
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **settings)


@lru_cache(maxsize=8)
def _compile(template: str) -> Template:
    if len(template) > MAX_TEMPLATE:
        _refuse("it is too long")
    sandbox = _Sandbox(
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # it would work out constants with no budget
        extensions=["jinja2.ext.loopcontrols"],
    )
    sandbox.filters = {
        **{name: sandbox.filters[name] for name in _FILTERS.split()},
        **{name: _guard_growth(sandbox.filters[name]) for name in ("join", "replace")},
        "tojson": _to_json,
        _BUDGET: pass_context(lambda context, value: context[_BUDGET].charge(value)),
    }
    del sandbox.globals["lipsum"]
    sandbox.globals |= {
        "namespace": _OpaqueNamespace,
        "raise_exception": _refuse,
        "strftime_now": lambda layout: datetime.now().strftime(layout[:80]),
    }
    # A generation block only marks the replies for training.
    template = re.sub(r"({%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%})", r"\1with", template)
    tree = _MeteringTransformer().visit(sandbox.parse(template))
    return sandbox.from_string(tree.set_environment(sandbox))
