"""Concraft-pl's sub-commands and flags. argparse, like Concraft, takes any unambiguous prefix of a flag."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

from mwe_common.version import PrintVersion

# They set Concraft's optimiser and its storage, which are not ours.
IGNORED_IN_TRAINING = ("batchsize", "regvar", "gain0", "tau", "r0", "zeroproblabel", "visibleonly", "disk")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.prog}: {message}\n")


def parse_arguments(arguments: Iterable[str]) -> argparse.Namespace:
    parser = _Parser(prog="mwe-concraft", description="Concraft-pl's commands, over the mwe-tagger DAG CRF.")
    parser.add_argument("--version", action=PrintVersion)
    commands = parser.add_subparsers(dest="command", required=True)

    train = commands.add_parser("train", help="train a model")
    train.add_argument("file", type=Path)
    train.add_argument("-c", "--config", help="refused: see --tiers")
    train.add_argument("--tiers", help="the attributes of the first two tiers (cas,per/nmb,gnd)")
    train.add_argument("--tagsetpath", type=Path, help="default: Morfeusz's tagset")
    train.add_argument("-e", "--evalpath", type=Path, help="a file to score after each epoch")
    train.add_argument("-o", "--outmodel", type=Path, help="the model's folder")
    train.add_argument("-i", "--iternum", type=_at_least_one, help="epochs")
    train.add_argument("--guessnum", type=_at_least_one, default=10, help="tags for an unknown word")
    for flags in (
        ["-b", "--batchsize"],
        ["--regvar"],
        ["--gain0"],
        ["--tau"],
        ["--r0"],
        ["-z", "--zeroproblabel"],
    ):
        train.add_argument(*flags, help="ignored")
    for flags in (["-v", "--visibleonly"], ["-d", "--disk"]):
        train.add_argument(*flags, action="store_true", help="ignored")

    tag = commands.add_parser("tag", help="tag a DAG file")
    tag.add_argument("model", help="a model's folder, or pl-morph")
    _add_files(tag)
    _add_tagging(tag, "-p")
    tag.add_argument("-s", "--shortestpath", action="store_true")
    tag.add_argument("-l", "--longestpath", action="store_true")
    tag.add_argument("--freqpath", type=Path, help="segment by the counts that `freqs` prints")
    tag.add_argument("--freqsmoothing", type=_not_negative, default=1.0)

    server = commands.add_parser("server", help="answer POST /parse")
    server.add_argument(
        "-i", "--inmodel", dest="model", default="pl-morph", help="a model's folder, or pl-morph"
    )
    server.add_argument("--port", type=int, default=3000)
    server.add_argument("--host", default="127.0.0.1")
    _add_tagging(server)

    client = commands.add_parser("client", help="tag a DAG file through a server")
    client.add_argument("-s", "--serveraddr", default="http://localhost")
    client.add_argument("-p", "--port", type=int, default=3000)
    _add_files(client)
    client.add_argument("-b", "--batchsize", type=_at_least_one, default=10, help="paragraphs in a request")

    evaluate = commands.add_parser("eval", help="score a tagged file", add_help=False)
    evaluate.add_argument("--help", action="help")
    for name in ("tagset", "gold", "tagged"):
        evaluate.add_argument(name, type=Path)
    for switch in (
        "--onlyoov",
        "--onlyamb",
        "--onlyeos",
        "-h --heedeos",
        "-i --ignoretags",
        "-w --weak",
        "-e --expandtags",
        "-v --verbose",
    ):
        evaluate.add_argument(*switch.split(), action="store_true")

    check = commands.add_parser("check", help="list the graphs that are not sound gold")
    check.add_argument("-j", "--justtagsetpath", dest="tagset", type=Path, required=True)
    check.add_argument("file", type=Path)

    freqs = commands.add_parser("freqs", help="count the ambiguous forms")
    ambi = commands.add_parser("ambi", help="count the ambiguous gold edges")
    for command in (freqs, ambi):
        command.add_argument("-d", "--dagpath", type=Path, required=True)
    ambi.add_argument("-o", "--onlychosen", action="store_true", help="only chosen edges are ever counted")
    return parser.parse_args(_without_runtime_options(arguments))


def _add_files(command: argparse.ArgumentParser) -> None:
    command.add_argument("-i", "--infile", type=Path, default=Path("-"))
    command.add_argument("-o", "--outfile", type=Path)


def _add_tagging(command: argparse.ArgumentParser, *short: str) -> None:
    kinds = "marginals", "maxprobs", "guessedmarginals"
    command.add_argument(*short, "--probtype", type=_one_of(kinds), default=kinds[0], help=" or ".join(kinds))
    command.add_argument("-m", "--mayguessnum", type=_at_least_one, help="tags for an unknown word")
    command.add_argument("-b", "--blackfile", type=Path, help="tags never to guess, one a line")
    command.add_argument("-n", "--numericdisamb", action="store_true", help="the choice as a weight of 1")


def _without_runtime_options(arguments: Iterable[str]) -> list[str]:
    """Haskell's runtime takes what is between +RTS and -RTS."""
    kept, inside = [], False
    for argument in arguments:
        if argument in ("+RTS", "-RTS"):
            inside = argument == "+RTS"
        elif not inside:
            kept.append(argument)
    return kept


def _one_of(names: tuple[str, ...]) -> Callable[[str], str]:
    def match(text: str) -> str:
        matches = [name for name in names if name.startswith(text.lower())]
        if len(matches) != 1:
            raise argparse.ArgumentTypeError(f"expected {' or '.join(names)}")
        return matches[0]

    return match


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number from 1")
    return int(text)


def _not_negative(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise argparse.ArgumentTypeError("expected a number from 0")
    return float(text)
