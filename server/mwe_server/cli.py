"""The `mwe-server` command."""

import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from pydantic import ValidationError

from mwe_common.version import PrintVersion
from mwe_server.errors import StartError
from mwe_server.settings import ServerSettings


def main() -> None:
    parser = argument_parser()
    parser.add_argument(
        "--check", action="store_true", help="Check, load and compile the models, and exit without serving."
    )
    flags = vars(parser.parse_args())
    check = flags.pop("check")
    try:
        settings = settings_of(flags)
    except StartError as error:
        parser.error(str(error))
    # The rest takes a second to import, which --help should not wait for.
    from mwe_server.serve import check_models, serve

    try:
        (check_models if check else serve)(settings)
    except StartError as error:
        sys.exit(str(error))


def argument_parser() -> ArgumentParser:
    """pydantic-settings has a parser too, but that one splits a folder's name at its commas."""
    parser = ArgumentParser(
        "mwe-server",
        usage="%(prog)s [options]",
        description="Serve the bundled models, and your own, over HTTP.",
        epilog="Each setting is also an environment variable: --max-body-bytes is MWE_MAX_BODY_BYTES.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=PrintVersion)
    for name, field in ServerSettings.model_fields.items():
        parser.add_argument(
            _flag_of(name),
            action="append" if isinstance(field.default, list) else "store",
            default=SUPPRESS,
            metavar=name.rpartition("_")[2].upper(),
            help=f"{field.description} Default: {field.default}." if field.default else field.description,
        )
    return parser


def settings_of(flags: dict[str, Any]) -> ServerSettings:
    """A flag overrides its variable."""
    try:
        return ServerSettings(**flags)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise StartError(
            f"{_flag_of(name) if name in flags else f'MWE_{name.upper()}'}: {fault['msg']}"
        ) from None


def _flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"
