"""The `hotkern` command, which is a program of its own inside the package."""

import os
import signal
import sys


def main() -> None:
    package = os.path.dirname(os.path.abspath(__file__))
    installed, built = os.path.join(package, "bin", "hotkern"), os.path.join(package, "..", "..", "bin", "hotkern")
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:  # a program under `exec` would inherit that
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(installed if os.path.exists(installed) else built, ["hotkern", *sys.argv[1:]])


if __name__ == "__main__":
    main()
