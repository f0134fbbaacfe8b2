#!/usr/bin/env python3
"""Fails if a test was skipped for a reason that is not listed. Usage: check_skips.py ALLOWED_REASONS CTEST_LOG

ALLOWED_REASONS has one regular expression a line. Lines that are empty or start with # do not count.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

# How GoogleTest, pytest -rs, unittest -v and the examples each give the reason.
SKIP = re.compile(r"(?::\d+: Skipped\n|^SKIPPED \[\d+\] \S+ |\.\.\. skipped |^skipped: )(.*)", re.MULTILINE)


def unexpected_reasons(allowed: str, log: str) -> list[str]:
    patterns = [line for line in allowed.splitlines() if line and not line.startswith("#")]
    reasons = set(SKIP.findall(log))
    return sorted(reason for reason in reasons if not any(re.search(pattern, reason) for pattern in patterns))


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    allowed, log = (Path(name).read_text(encoding="utf-8", errors="replace") for name in sys.argv[1:])
    reasons = unexpected_reasons(allowed, log)
    for reason in reasons:
        print(f"A test was skipped: {reason}")
    if reasons:
        print(f"Have scripts/install-packages install what it lacks. If nothing could, add the reason to {sys.argv[1]}")
    return 1 if reasons else 0


if __name__ == "__main__":
    sys.exit(main())
