"""`%load_ext hotkern`: magics that build kernels and put them into the notebook's namespace."""

from __future__ import annotations

import argparse
import functools
import os
import re
import shlex
from typing import Any, NoReturn

from IPython.core.error import UsageError

from ._core import Context, Program, Source
from ._errors import BuildError

_LANGUAGES = ("opencl", "cuda", "portable")
_ENDINGS = {".cl": "opencl", ".cu": "cuda", ".hk": "portable"}
_CONTEXT_NAMES = ("hk_ctx", "cl_ctx", "ctx")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage().strip()}")


def _parse(magic: str, line: str, *, takes_file: bool) -> argparse.Namespace:
    parser = _Parser(magic, add_help=False)
    parser.add_argument("-o", "--options", action="append", default=[])
    parser.add_argument("-l", "--language", choices=_LANGUAGES)
    if takes_file:
        parser.add_argument("-f", "--file")
        parser.add_argument("path", nargs="?")
    try:
        words = shlex.split(line)
    except ValueError as error:
        parser.error(str(error))
    # The options begin with a dash, so argparse would take them for flags of its own.
    for position in range(len(words) - 2, -1, -1):
        if words[position] in ("-o", "--options"):
            words[position : position + 2] = [f"--options={words[position + 1]}"]
    arguments = parser.parse_args(words)
    if takes_file:
        if (arguments.file is None) == (arguments.path is None):
            parser.error("give one file")
        arguments.file = os.path.expanduser(arguments.file or arguments.path)
    return arguments


def _build_options(texts: list[str]) -> dict[str, Any]:
    """Defines and include folders mean the same on every API. The rest goes to the compiler as it is."""
    defines: list[tuple[str, str | None]] = []
    folders, others = [], []
    try:
        words = iter([word for text in texts for word in shlex.split(text)])
    except ValueError as error:
        raise UsageError(f"-o: {error}") from None
    for word in words:
        if not word.startswith(("-D", "-I")):
            others.append(word)
        elif not (value := word[2:] or next(words, "")):
            raise UsageError(f"-o: {word} needs a value")
        elif word.startswith("-I"):
            folders.append(value)
        else:
            name, has_value, text = value.partition("=")
            defines.append((name, text if has_value else None))
    return {"defines": defines, "include_folders": folders, "options": others}


def _language_of(text: str) -> Any:
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)
    return "cuda" if re.search(r"\b__global__\b", code) else "portable" if re.search(r"\bKERNEL\b", code) else "opencl"


@functools.cache
def _default_context() -> Context:
    """It outlives `%reload_ext`, as the queues that were made on it do."""
    return Context()


class KernelMagics:
    def __init__(self, shell: Any) -> None:
        self._shell = shell

    def _context(self) -> Any:
        for name in _CONTEXT_NAMES:
            found = self._shell.user_ns.get(name)
            if isinstance(found, Context) or (type(found).__name__ == "Context" and hasattr(found, "int_ptr")):
                return found
            if found is not None and name != "ctx":  # which is too common a name to insist on
                raise UsageError(f"{name} must be a context of hotkern or PyOpenCL, not a {type(found).__name__}")
        return _default_context()

    def _build(self, source: Source, arguments: argparse.Namespace) -> None:
        try:
            program = Program(self._context(), source, **_build_options(arguments.options))
        except BuildError as error:
            # IPython shows these lines in place of a traceback through its own code.
            lines = ["BuildError: " + str(error)]
            error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
            raise
        self._shell.push({kernel.name: kernel for kernel in program.kernels})

    def hk_kernel(self, line: str, cell: str) -> None:
        """Builds the cell, and puts each of its kernels into the namespace.

            %%hk_kernel [-o "OPTIONS"] [-l opencl|cuda|portable]

        The context is `hk_ctx`, `cl_ctx` or `ctx`, else the default one. With no language, a cell with `__global__` is
        CUDA, one with `KERNEL` is portable, and any other is OpenCL.
        """
        arguments = _parse("%%hk_kernel", line, takes_file=False)
        # The empty line stands for the magic's own. The name has no cell number, so that a rerun hits the cache.
        source = getattr(Source, arguments.language or _language_of(cell))("\n" + cell, "cell")
        self._build(source, arguments)

    def hk_kernel_from_file(self, line: str) -> None:
        """Builds a file, and puts each of its kernels into the namespace.

        %hk_kernel_from_file [-f] FILE [-o "OPTIONS"] [-l opencl|cuda|portable]
        """
        arguments = _parse("%hk_kernel_from_file", line, takes_file=True)
        self._build(Source.file(arguments.file, arguments.language), arguments)

    def hk_load_edit_kernel(self, line: str) -> None:
        """Loads a file into a new `%%hk_kernel` cell.

        %hk_load_edit_kernel [-f] FILE [-o "OPTIONS"] [-l opencl|cuda|portable]
        """
        arguments = _parse("%hk_load_edit_kernel", line, takes_file=True)
        try:
            with open(arguments.file, encoding="utf-8-sig") as file:
                text = file.read()
        except (OSError, UnicodeError) as error:
            raise UsageError(f"cannot read {arguments.file}: {error}") from None
        options = arguments.options
        if re.search(r'^\s*#\s*include\s*"', text, re.MULTILINE):  # a cell has no folder to look beside
            options.append(shlex.join(["-I", os.path.dirname(arguments.file) or "."]))
        header = ["%%hk_kernel"]
        if joined := " ".join(options):
            header += ["-o", shlex.quote(joined) if re.search(r'["\\]', joined) else f'"{joined}"']
        if language := arguments.language or _ENDINGS.get(os.path.splitext(arguments.file)[1]):
            header += ["-l", language]
        self._shell.set_next_input(" ".join(header) + "\n" + text)


def load_ipython_extension(shell: Any) -> None:
    """Registers `%%hk_kernel`, `%hk_kernel_from_file` and `%hk_load_edit_kernel`. `%load_ext hotkern` calls it."""
    magics = KernelMagics(shell)
    shell.register_magic_function(magics.hk_kernel, "cell")
    shell.register_magic_function(magics.hk_kernel_from_file, "line")
    shell.register_magic_function(magics.hk_load_edit_kernel, "line")
