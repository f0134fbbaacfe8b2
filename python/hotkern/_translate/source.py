"""Finds a function's syntax tree, and makes sure that it is the code that Python would run."""

from __future__ import annotations
import __future__

import ast
import functools
import linecache
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType

from .errors import Refusal

Definition = ast.FunctionDef | ast.Lambda


_SUSPENDS = 0x2A0  # the flags of generators, coroutines and both
_NAME_FIELDS = {ast.Attribute: "attr", ast.Name: "id", ast.arg: "arg"}
_ESCAPES = "\\'\"\rabfnrtv01234567xNuU"
_BACKSLASH = "\x1a"  # the control character "substitute"
_TIMED_FILES = ("<timed ", "<magic-timeit>")  # IPython keeps no text for these


def _texts(function: FunctionType) -> Iterator[str]:
    """The texts that the function may have been compiled from, the likeliest first."""
    file = function.__code__.co_filename
    yield "".join(linecache.getlines(file, function.__globals__))
    linecache.checkcache(file)
    yield "".join(linecache.getlines(file, function.__globals__))
    if file == "<string>" and sys.argv[:1] == ["-c"]:
        yield sys.orig_argv[-len(sys.argv)]


def _mangle(node: ast.AST, owner: str) -> None:
    """Spells a private name as the compiler does within the class `owner`."""
    field = _NAME_FIELDS.get(type(node))
    if field and (name := getattr(node, field)).startswith("__") and not name.endswith("__"):
        setattr(node, field, f"_{owner}{name}")


def _parsed(text: str) -> ast.Module:
    """Parses without repeating Python's warnings of invalid escapes, as in a docstring with LaTeX.

    Warning filters belong to the whole process, so they cannot be changed for a moment. The backslash of such an escape
    is hidden from the parser, and put back in the tree.
    """
    hidden = re.sub(r"\\(.)", lambda match: match[0] if match[1] in _ESCAPES else _BACKSLASH + match[1], text)
    tree = ast.parse(hidden)
    for node in ast.walk(tree) if hidden != text else ():
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.replace(_BACKSLASH, "\\")
        elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            node.value = node.value.replace(_BACKSLASH.encode(), b"\\")
    return tree


@functools.lru_cache(maxsize=16)
def _outline(text: str) -> tuple[list[Definition], list[str]]:
    """The text's functions, and the names that it imports at its top level."""
    try:
        tree = _parsed(text)
    except (SyntaxError, ValueError):
        return [], []
    definitions: list[Definition] = []
    imported: list[str] = []

    def visit(statement: ast.AST, is_global: bool, owner: str = "") -> None:
        if owner:
            _mangle(statement, owner)
        if isinstance(statement, (ast.FunctionDef, ast.Lambda)):
            definitions.append(statement)
        if is_global and isinstance(statement, ast.alias) and statement.name != "*":
            imported.append((statement.asname or statement.name).partition(".")[0])
        is_global &= not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
        for child in ast.iter_child_nodes(statement):
            visit(child, is_global, statement.name.lstrip("_") if isinstance(statement, ast.ClassDef) else owner)

    visit(tree, True)
    return definitions, imported


def _essence(constant: object) -> object:
    """A value that is equal for code objects with the same bytecode, whatever their files and lines."""
    if isinstance(constant, CodeType):
        names = constant.co_names, constant.co_varnames, constant.co_freevars, constant.co_argcount
        return constant.co_code, names, [_essence(each) for each in constant.co_consts]
    if isinstance(constant, str):
        return constant.rpartition("<locals>.")[2]
    return constant if isinstance(constant, frozenset) else repr(constant)


def _compiled(definition: Definition, like: CodeType, imported: list[str]) -> object:
    """The definition's code among the same free variables. Calls on an imported name compile differently."""
    lines = [f"import {name}" for name in imported] + [f"def outer({', '.join(like.co_freevars)}):"]
    is_global = isinstance(definition, ast.FunctionDef) and definition.name not in like.co_freevars
    module = ast.parse("\n".join([*lines, f" global {like.co_name}" if is_global else " pass"]))
    outer = module.body[-1]
    assert isinstance(outer, ast.FunctionDef)
    outer.body.append(
        ast.copy_location(ast.Return(definition), definition) if isinstance(definition, ast.Lambda) else definition
    )
    try:
        flags = like.co_flags & __future__.annotations.compiler_flag
        code = compile(module, like.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError:
        return None
    for _ in range(2):
        code = [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]
    return code


def _first_line(definition: Definition) -> int:
    return min(node.lineno for node in [definition, *getattr(definition, "decorator_list", [])])


@functools.lru_cache(maxsize=1024)
def _search(text: str, code: CodeType) -> Definition | None:
    definitions, imported = _outline(text)
    named = [each for each in definitions if getattr(each, "name", "<lambda>") == code.co_name]
    for definition in sorted(named, key=lambda each: abs(_first_line(each) - code.co_firstlineno)):
        if "@pytest_ar" in code.co_names:  # its assertions were rewritten, so nothing compiles to it
            return definition if _first_line(definition) == code.co_firstlineno else None
        # A notebook compiles each statement by itself, without the imports.
        if any(_essence(_compiled(definition, code, names)) == _essence(code) for names in (imported, [])):
            return definition
    return None


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    if code.co_flags & _SUSPENDS:
        raise Refusal(f"{code.co_name} is a generator or a coroutine, which a device cannot run. Write a loop")
    has_text = False
    for text in _texts(function):
        has_text |= bool(text)
        if definition := _search(text, code):
            return definition
    if has_text:
        raise Refusal(
            f"the source of {code.co_name} in {code.co_filename} is not the code that Python has loaded. "
            "If the file has been edited, reload its module"
        )
    is_timed = code.co_filename.startswith(_TIMED_FILES)
    where = "in a cell without %time or %timeit" if is_timed else "in a file, in a notebook or in IPython"
    raise Refusal(
        f"the source of {code.co_name} cannot be found, since it came from {code.co_filename}. Define it {where}"
    )
