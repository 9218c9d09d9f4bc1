"""The command line: this process becomes the `bailiff` program."""

import os
import signal
import sys

from ._errors import ProgramNotFoundError
from ._program import find_program

OWN_ERROR = 125


def main() -> int:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        program = str(find_program())
        os.execv(program, [program, *sys.argv[1:]])
    except (ProgramNotFoundError, OSError) as error:
        print(f"bailiff: {error}", file=sys.stderr)
        return OWN_ERROR


if __name__ == "__main__":
    sys.exit(main())
