"""The docstrings of the running Python's standard library, read and never imported."""

import ast
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from tercet.formats.records import Document
from tercet.progress import task

_LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "turtledemo"}


def standard_library_documents() -> Iterator[Document]:
    """One document for each public module, class and function, under its dotted name."""
    root = Path(sysconfig.get_path("stdlib"))
    paths, seen = list(_sources(root)), set()
    with task("Reading", len(paths)) as advance:
        for path in paths:
            name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            for document in _documented(name, _parsed(path)):
                if document.id not in seen:
                    seen.add(document.id)
                    yield document
            advance()


def _sources(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name == "__init__.py" or (path.suffix == ".py" and path.name[0] != "_"):
            yield path
        elif path.is_dir() and path.name not in _LEFT_OUT and path.name[0] != "_":
            yield from _sources(path)


def _parsed(path: Path) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return None


def _documented(name: str, node: ast.AST | None) -> Iterator[Document]:
    if not isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        return
    if text := ast.get_docstring(node):
        yield Document(name, text, name)
    if isinstance(node, ast.Module | ast.ClassDef):
        for child in node.body:
            if not (member := getattr(child, "name", "_")).startswith("_"):
                yield from _documented(f"{name}.{member}", child)
