"""Holds the traced examples against another host compiler, and against the tutorial.

Usage: examples_test.py PROGRAM LIBRARY COMPILER, where PROGRAM is examples/traced/sources.cpp as COMPILER built it.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples/traced"


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)


class Examples(unittest.TestCase):
    def test_gcc_and_clang_print_the_same_text(self) -> None:
        other = "g++" if "clang" in output_of(compiler, "--version") else "clang++"
        if shutil.which(other) is None:
            self.skipTest(f"{other} is not installed")
        with tempfile.TemporaryDirectory() as folder:
            built = Path(folder, "sources")
            output_of(
                *(other, "-std=c++20", f"-I{ROOT / 'include'}", EXAMPLES / "sources.cpp", "-o", built),
                *(library, f"-Wl,-rpath,{Path(library).parent}"),
            )
            self.assertEqual(output_of(built), output_of(program))

    def test_the_tutorial_shows_code_that_runs(self) -> None:
        known = {"cpp": "".join(path.read_text() for path in sorted(EXAMPLES.glob("*pp"))), "c": output_of(program)}
        blocks = re.findall(r"```(cpp|c)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        self.assertGreater(len(blocks), 8)
        for language, block in blocks:
            for paragraph in block.split("\n\n"):
                self.assertTrue(squeezed(paragraph) in squeezed(known[language]), f"not in the examples:\n{paragraph}")


if __name__ == "__main__":
    program, library, compiler = sys.argv[1:4]
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
