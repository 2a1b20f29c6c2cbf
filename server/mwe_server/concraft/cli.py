"""The `mwe-concraft` command."""

import os
import sys

from mwe_server.concraft.arguments import parse_arguments


def main() -> None:
    arguments = parse_arguments(sys.argv[1:])
    # The models take a second to import, which --help should not wait for.
    from mwe_client import ClientError
    from mwe_models.errors import TaggerError
    from mwe_server.concraft.commands import COMMANDS
    from mwe_server.errors import StartError

    try:
        COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except (ClientError, StartError, TaggerError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python flushes standard output once more as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0 if isinstance(error, BrokenPipeError) else f"<stdout>: cannot write: {error.strerror}")
