"""The check of skipped tests understands each test runner's way of giving a reason."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_skips.py"
FORMS = (
    "a_test.cpp:7: Skipped\n{}\n[  SKIPPED ] A.B (0 ms)\n",
    "SKIPPED [2] tests/a_test.py:7: {}\n",
    "test_a (__main__.A.test_a) ... skipped '{}'\n",
    "skipped: {}\n",
)


def check(log):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "allowed").write_text("# Hardware\n\nneeds a GPU\n")
        Path(folder, "log").write_text(f"Output:\n{log}")
        return subprocess.run([sys.executable, SCRIPT, "allowed", "log"], cwd=folder, capture_output=True, text=True)


class Skips(unittest.TestCase):
    def test_a_listed_reason_passes(self):
        self.assertEqual(check("".join(form.format("it needs a GPU") for form in FORMS)).returncode, 0)

    def test_any_other_reason_fails_and_is_shown(self):
        for form in FORMS:
            with self.subTest(form=form):
                result = check(form.format("redis-server is not installed"))
                self.assertEqual(result.returncode, 1)
                self.assertIn("redis-server is not installed", result.stdout)


if __name__ == "__main__":
    unittest.main()
