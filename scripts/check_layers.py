#!/usr/bin/env python3
"""Checks that each folder includes only what its layer may, and that shared code hardly names an API.

Usage: check_layers.py [ROOT]
"""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PUBLIC = "include/hotkern/"
PLAIN_DATA = tuple(
    f"{PUBLIC}{name}.hpp"
    for name in (
        *("cache_settings", "define", "device_info", "error", "export", "float8", "log", "occupancy", "signature"),
        *("size", "tensor_map_options", "type", "utility"),
    )
)
BASE = (*PLAIN_DATA, "src/support/")
WITH_DIALECT = (*BASE, "src/dialect/")
# Public headers that a layer below the runtime implements. They name no device object.
TEMPLATE_TYPES = tuple(f"{PUBLIC}{name}.hpp" for name in ("functions", "module", "template_value"))
TRACE_BUILDER = tuple(f"{PUBLIC}trace/{name}.hpp" for name in ("builder", "location"))
BACKEND_INTERFACE = "src/backend/*"
BELOW_BACKENDS = (
    *WITH_DIALECT,
    "src/scanner/file_cache.hpp",
    "src/scanner/lexer.hpp",
    "src/scanner/option_table.hpp",
    "src/scanner/options.hpp",
)
BELOW_RUNTIME = (PUBLIC, *WITH_DIALECT, "src/scanner/", "src/template/", "src/cache/*", BACKEND_INTERFACE, "src/trace/")
# Each part of the runtime may include those before it.
RUNTIME = tuple(
    f"src/runtime/{part}/"
    for part in ("device", "cache", "build", "launch", "array", "multi", "static_kernel", "traced")
)


@dataclass(frozen=True)
class Layer:
    """What the files under a path may include, besides each other and the C++ standard library."""

    project: tuple[str, ...] = ()
    """Files, folders (ending with /) and folders without their subfolders (ending with /*)."""
    outside: tuple[str, ...] | None = ("fmt/core.h",)
    """Beginnings of outside headers' names; None for any."""
    uses_os: bool = False


LAYERS = {
    PUBLIC: Layer(outside=()),
    f"{PUBLIC}export.hpp": Layer(outside=("hotkern needs C++20",)),  # an error message
    "src/support/": Layer(PLAIN_DATA, ("fmt/core.h", "xxhash.h", "cpuid.h", "elf.h"), uses_os=True),
    "src/dialect/": Layer((*BASE, *TRACE_BUILDER, f"{PUBLIC}constant_array.hpp")),
    "src/scanner/": Layer(WITH_DIALECT, ("fmt/core.h", "iconv.h")),
    "src/template/": Layer((*WITH_DIALECT, "src/scanner/", *TEMPLATE_TYPES)),
    "src/cache/": Layer(BASE, ("fmt/core.h", "zstd.h")),
    "src/cache/redis/": Layer((*BASE, "src/cache/*")),
    "src/cache/redis/module.cpp": Layer((*BASE, "src/cache/"), ("hiredis/", "sodium.h", "sys/time.h")),  # timeval
    "src/trace/": Layer((*WITH_DIALECT, *TRACE_BUILDER)),
    BACKEND_INTERFACE: Layer(BELOW_BACKENDS, ("fmt/core.h", "elf.h")),
    "src/backend/opencl/": Layer((*BELOW_BACKENDS, BACKEND_INTERFACE), ("fmt/core.h", "CL/")),
    "src/backend/cuda/": Layer((*BELOW_BACKENDS, BACKEND_INTERFACE), ("fmt/core.h", "cxxabi.h")),
    **{part: Layer((*BELOW_RUNTIME, *RUNTIME[:index])) for index, part in enumerate(RUNTIME)},
    "src/runtime/tune/": Layer((*BELOW_RUNTIME, *RUNTIME, "src/tune/"), ("fmt/core.h", "nlohmann/")),
    "src/tune/": Layer((*BASE, *TEMPLATE_TYPES, f"{PUBLIC}search.hpp")),
    "worker/": Layer((PUBLIC, "src/")),
    "c/": Layer((PUBLIC,), ("fmt/core.h", "cxxabi.h")),
    f"{PUBLIC}hotkern.h": Layer((f"{PUBLIC}version.h",), ("stddef.h", "stdint.h")),
    "layer/": Layer((PUBLIC,), ("fmt/core.h", "CL/"), uses_os=True),
    "cli/": Layer((PUBLIC,), ("fmt/core.h", "CLI/", "nlohmann/")),
    "cli/exec_process.cpp": Layer((PUBLIC, "cli/"), uses_os=True),
    "cli/system.cpp": Layer((PUBLIC, "cli/"), uses_os=True),
    "python/": Layer((PUBLIC,), None, uses_os=True),
    "examples/": Layer((PUBLIC,), None, uses_os=True),
    "bench/": Layer((PUBLIC, "examples/traced/"), None, uses_os=True),
}

OS_HEADER = re.compile(
    r"(sys|linux|net|netinet|arpa)/.*"
    r"|(dirent|dlfcn|fcntl|ftw|glob|grp|link|netdb|poll|pthread|pwd|sched|signal|spawn|termios|unistd|windows)\.h"
)
STANDARD_HEADER = re.compile(r"[a-z_]+")
# Slow to compile, or tied to the host program's locale.
BANNED_IN_LIBRARY = {"filesystem", "regex", "iostream", "istream", "ostream", "fstream", "sstream"}

# Comments and literals are matched only to be stepped over: device code in a string has includes of its own.
TOKEN = re.compile(
    r'^[ \t]*#[ \t]*include[ \t]*(?P<open>["<])(?P<name>[^">\n]+)[">]'
    r'|R"(?P<delimiter>\w*)\(.*?\)(?P=delimiter)"'
    r'|"(?:\\.|[^"\\\n])*"'
    r"|'(?:\\.|[^'\\\n])'"
    r"|//[^\n]*|/\*.*?\*/",
    re.MULTILINE | re.DOTALL,
)


# Shared code asks a back end or a dialect, so that a further API cannot pass for one of these. What is left are the
# public names, such as Source::cuda, and the command's hints.
NAMES_AN_API = re.compile(
    r"\b(Api|Language|Source)::(cuda|opencl)\b|\b(is|on)_(cuda|opencl)_?\b|\bdialect::(cuda|opencl)\("
    r'|\b(cuda|opencl)_backend\(|[=!]= "(cuda|opencl)"'
)
SHARED_CODE = ("src/", "cli/", "python/src/")
PER_API_CODE = ("src/backend/", "src/dialect/")
MAX_FILES_IN_A_FOLDER = 50
MAX_LINES_NAMING_AN_API = 12


def covers(pattern: str, path: str) -> bool:
    if pattern.endswith("/*"):
        return os.path.dirname(path) == pattern[:-2]
    return path.startswith(pattern) if pattern.endswith("/") else path == pattern


def resolve(root: Path, includer: str, name: str, is_quoted: bool) -> str | None:
    """The project's file that an include names, if it names one."""
    for folder in [os.path.dirname(includer)] * is_quoted + ["include", "src", "tests", "."]:
        if (root / folder / name).is_file():
            return os.path.normpath(os.path.join(folder, name))
    return None


def objection(home: str, name: str, target: str | None) -> str | None:
    """Why a file of the layer `home` may not include this."""
    layer = LAYERS[home]
    if target is not None:
        is_allowed = any(covers(pattern, target) for pattern in (home, *layer.project))
        return None if is_allowed else f"{home} may not include {target}"
    if OS_HEADER.fullmatch(name) and name not in (layer.outside or ()):
        return None if layer.uses_os else f"<{name}> is the OS's; put the call in src/support/"
    if name in BANNED_IN_LIBRARY and home.startswith(("src/", PUBLIC)):
        return f"the library does not use <{name}>"
    if STANDARD_HEADER.fullmatch(name) or layer.outside is None or name.startswith(layer.outside):
        return None
    return f"{home} may not include the outside header {name}"


def check_file(root: Path, path: str) -> Iterator[str]:
    homes = [pattern for pattern in LAYERS if covers(pattern, path)]
    if not homes:
        yield f"{path}: it is in no layer; add its folder to scripts/check_layers.py"
        return
    text = (root / path).read_text(encoding="utf-8", errors="replace")
    for token in TOKEN.finditer(text):
        if token["name"] is None:
            continue
        target = resolve(root, path, token["name"], token["open"] == '"')
        if reason := objection(max(homes, key=len), token["name"], target):
            line = text.count("\n", 0, token.start()) + 1
            yield f"{path}:{line}: {reason}"


def lines_naming_an_api(root: Path, path: str) -> Iterator[str]:
    if path.startswith(SHARED_CODE) and not path.startswith(PER_API_CODE):
        lines = (root / path).read_text(encoding="utf-8", errors="replace").splitlines()
        yield from (
            f"{path}:{number}: {line.strip()}" for number, line in enumerate(lines, 1) if NAMES_AN_API.search(line)
        )


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    files = sorted(
        file.relative_to(root).as_posix()
        for top in {pattern.split("/")[0] for pattern in LAYERS}
        for file in (root / top).rglob("*")
        if file.suffix in (".cpp", ".hpp") or (file.suffix == ".h" and top in ("include", "src", "cli"))
    )
    problems = [problem for path in files for problem in check_file(root, path)]
    naming = [line for path in files for line in lines_naming_an_api(root, path)]
    if len(naming) > MAX_LINES_NAMING_AN_API:
        problems += naming
        problems.append(
            f"{len(naming)} lines of shared code name an API or a language, and {MAX_LINES_NAMING_AN_API} may. "
            "Ask dialect::of(api) or the back end instead"
        )
    sizes = Counter(os.path.dirname(path) for path in files if path.startswith("src/"))
    problems += [f"{name}/ has {size} files; split it" for name, size in sizes.items() if size > MAX_FILES_IN_A_FOLDER]
    if not files:
        problems.append(f"{root} has no sources")
    print("\n".join(problems) or f"{len(files)} files keep to their layers")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
