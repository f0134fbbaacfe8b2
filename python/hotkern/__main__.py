"""The `hotkern` command, which is a program of its own inside the package."""

import os
import sys


def main() -> None:
    package = os.path.dirname(os.path.abspath(__file__))
    installed, built = os.path.join(package, "bin", "hotkern"), os.path.join(package, "..", "..", "bin", "hotkern")
    os.execv(installed if os.path.exists(installed) else built, ["hotkern", *sys.argv[1:]])


if __name__ == "__main__":
    main()
