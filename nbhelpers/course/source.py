"""Showing the real source of a helper."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from importlib.util import resolve_name
from typing import Any

from IPython.display import display


def source_of(function: Callable[..., Any]) -> str:
    return textwrap.dedent(inspect.getsource(function)).rstrip()


def runnable_source(function: Callable[..., Any]) -> str:
    """The source under the imports that it needs, so that it runs when pasted into a cell."""
    source = source_of(function)
    used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    names = sorted(used & set(function.__globals__) - {function.__name__, "np"})
    imports = ["import numpy as np"] * ("np" in used)
    homes: dict[str, list[str]] = {}
    for name in names:
        homes.setdefault(_home(name, function), []).append(name)
    imports += [f"from {home} import {', '.join(members)}" for home, members in sorted(homes.items())]
    return "\n".join([*imports, "", "", source]).lstrip()


def _home(name: str, function: Callable[..., Any]) -> str:
    """The module that `function` got `name` from."""
    module = inspect.getmodule(function)
    assert module is not None
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return resolve_name("." * node.level + (node.module or ""), module.__package__)
    return module.__name__


def show_source(*functions: Callable[..., Any]) -> None:
    """Show functions exactly as they are in the package."""
    source = "\n\n\n".join(map(source_of, functions))
    display({"text/markdown": f"```python\n{source}\n```", "text/plain": source}, raw=True)
