"""The installed version, and the option `--version`."""

from argparse import SUPPRESS, Action, ArgumentParser
from typing import Any


def installed_version() -> str:
    """Of the whole project, or else of the client alone."""
    from importlib.metadata import distributions

    return next(
        each.version for name in ("mwe-tagger", "mwe-tagger-client") for each in distributions(name=name)
    )


class PrintVersion(Action):
    """argparse's own action needs the version before it is asked for, and finding it takes time."""

    def __init__(self, option_strings: list[str], dest: str) -> None:
        super().__init__(option_strings, dest, nargs=0, default=SUPPRESS, help="Print the version.")

    def __call__(self, parser: ArgumentParser, *others: Any) -> None:
        print(installed_version())
        parser.exit()
