"""The `mwe-concraft` command."""

import os
import sys

from mwe_common.errors import TaggerError
from mwe_concraft.arguments import parse_arguments


def main() -> None:
    arguments = parse_arguments(sys.argv[1:])
    # The models take a second to import, which --help should not wait for.
    from mwe_concraft.commands import COMMANDS

    try:
        COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except TaggerError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python flushes standard output once more as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0 if isinstance(error, BrokenPipeError) else f"<stdout>: cannot write: {error.strerror}")
