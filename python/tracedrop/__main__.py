"""The command line."""

import signal
import sys
from pathlib import Path

from . import _native


def main() -> int:
    # Python's own handler would run only once the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["tracedrop", *sys.argv[1:]], Path(__file__).with_name("site"))


if __name__ == "__main__":
    sys.exit(main())
