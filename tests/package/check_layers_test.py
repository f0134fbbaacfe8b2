"""The layer check, on small trees that break each rule."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"
HEADERS = [
    "include/hotkern/error.hpp",
    "include/hotkern/program.hpp",
    "src/support/file.hpp",
    "src/scanner/inputs.hpp",
    "src/backend/device.hpp",
    "src/backend/cuda/api.hpp",
    "src/backend/opencl/api.hpp",
]


def check(path, text, others=()):
    with tempfile.TemporaryDirectory() as root:
        for name, content in {**dict.fromkeys([*HEADERS, *others], ""), path: text}.items():
            file = Path(root, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
        return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, check=False)


class LayerCheck(unittest.TestCase):
    def test_refuses(self):
        for path, header, reason in [
            ("include/hotkern/a.hpp", "<CL/cl.h>", "outside header CL/cl.h"),
            ("include/hotkern/a.hpp", "<fmt/core.h>", "outside header fmt/core.h"),
            ("include/hotkern/a.hpp", '"support/file.hpp"', "src/support/file.hpp"),
            ("src/support/a.cpp", '"scanner/inputs.hpp"', "src/scanner/inputs.hpp"),
            ("src/cache/a.cpp", '"backend/device.hpp"', "src/backend/device.hpp"),
            ("src/cache/a.cpp", "<hotkern/program.hpp>", "include/hotkern/program.hpp"),
            ("src/cache/a.cpp", "<unistd.h>", "the OS's"),
            ("src/scanner/a.cpp", "<filesystem>", "does not use <filesystem>"),
            ("src/scanner/a.cpp", "<fmt/format.h>", "outside header fmt/format.h"),
            ("src/backend/cuda/a.cpp", '"../opencl/api.hpp"', "src/backend/opencl/api.hpp"),
            ("src/backend/opencl/a.cpp", '"backend/cuda/api.hpp"', "src/backend/cuda/api.hpp"),
            ("src/runtime/build/a.cpp", '"backend/cuda/api.hpp"', "src/backend/cuda/api.hpp"),
            ("src/runtime/build/a.cpp", "<sys/stat.h>", "the OS's"),
            ("cli/a.cpp", '"../src/support/file.hpp"', "src/support/file.hpp"),
            ("examples/a/a.cpp", "<support/file.hpp>", "src/support/file.hpp"),
        ]:
            with self.subTest(path=path, header=header):
                result = check(path, f"const char quote = '\"';\n  # include {header}\n")
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{path}:2: ", result.stdout)
                self.assertIn(reason, result.stdout)

    def test_refuses_a_folder_without_a_rule(self):
        result = check("src/extra/a.cpp", "")
        self.assertEqual(result.returncode, 1)
        self.assertIn("in no layer", result.stdout)

    def test_lets_only_a_dozen_lines_of_shared_code_name_an_api(self):
        dozen = 'api == Api::cuda\nLanguage::opencl\nif (is_cuda)\nname == "opencl"\n' * 3
        self.assertEqual(check("src/trace/a.cpp", dozen).returncode, 0)
        for path in ("src/dialect/a.cpp", "src/backend/cuda/a.cpp", "examples/a.cpp"):
            self.assertEqual(check(path, 2 * dozen).returncode, 0, path)
        for path in ("src/trace/a.cpp", "cli/a.cpp", "python/src/a.cpp"):
            with self.subTest(path=path):
                result = check(path, dozen + "dialect::cuda().name()")
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{path}:13: ", result.stdout)
                self.assertIn("13 lines of shared code", result.stdout)

    def test_lets_a_folder_have_fifty_files(self):
        others = [f"src/trace/{number}.cpp" for number in range(50)]
        self.assertEqual(check("src/cache/a.cpp", "", others).returncode, 0)
        self.assertIn("src/trace/ has 51 files", check("src/trace/a.cpp", "", others).stdout)

    def test_accepts(self):
        for path, text in [
            ("src/support/a.cpp", "#include <unistd.h>\n#include <hotkern/error.hpp>\n#include <vector>"),
            ("src/backend/opencl/a.cpp", '#include "api.hpp"\n#include "backend/device.hpp"\n#include <CL/cl.h>'),
            ("src/scanner/a.cpp", 'auto text = R"x(\n#include <cuda_fp16.h>\n)x";\n/*\n#include <unistd.h>\n*/'),
        ]:
            with self.subTest(path=path):
                result = check(path, text)
                self.assertEqual(result.returncode, 0, result.stdout)


if __name__ == "__main__":
    unittest.main()
