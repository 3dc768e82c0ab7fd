"""The running Python's standard library as a collection. Its source is read, never imported."""

import ast
import os
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from tercet.formats.fields import storable
from tercet.formats.records import Document
from tercet.progress import task

_SKIPPED = frozenset(
    {"test", "tests", "idlelib", "lib2to3", "turtledemo", "pydoc_data", "encodings"}
)
"""Tests, bundled applications and generated tables."""


def standard_library_documents(folder: Path | None = None) -> Iterator[Document]:
    """The docstring of each public module, class, function and method, under its dotted name."""
    modules = dict(_modules(folder or Path(sysconfig.get_path("stdlib"))))
    seen = set()
    with task("Reading", len(modules)) as advance:
        for module, path in modules.items():
            tree = _parse(path)
            for name, kind, text in _docstrings(tree, module, "module") if tree else ():
                if name not in seen:
                    seen.add(name)
                    metadata = {"module": module, "kind": kind}
                    yield storable(Document(name, text, name, metadata, str(path)))
            advance()


def _modules(root: Path) -> Iterator[tuple[str, Path]]:
    for folder, subfolders, files in os.walk(root):
        package = Path(folder).relative_to(root).parts
        subfolders[:] = sorted(name for name in subfolders if _is_public(*package, name))
        for path in sorted(Path(folder, name) for name in files if name.endswith(".py")):
            parts = package if path.stem == "__init__" else (*package, path.stem)
            if parts and _is_public(*parts):
                yield ".".join(parts), path


def _is_public(*parts: str) -> bool:
    name = parts[-1]
    return parts[0] in sys.stdlib_module_names and not (name.startswith("_") or name in _SKIPPED)


def _parse(path: Path) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, name: str, kind: str
) -> Iterator[tuple[str, str, str]]:
    if text := ast.get_docstring(node):
        yield name, kind, text
    if isinstance(node, ast.Module | ast.ClassDef):
        for member in _definitions(node):
            if isinstance(member, ast.ClassDef):
                member_kind = "class"
            else:
                member_kind = "method" if kind == "class" else "function"
            if not member.name.startswith("_"):
                yield from _docstrings(member, f"{name}.{member.name}", member_kind)


def _definitions(node: ast.AST) -> Iterator[ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]:
    """Those directly inside a node, and those under its `if` and `try` statements."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
        elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler):
            yield from _definitions(child)
