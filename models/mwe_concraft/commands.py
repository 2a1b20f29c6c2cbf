"""What each sub-command of `mwe-concraft` does."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from mwe_client import Client, ClientError
from mwe_common.choices import Strategy
from mwe_common.cutting import Piece
from mwe_common.drafts import writing
from mwe_common.errors import InputError, ModelError, TaggerError, errors_in
from mwe_common.files import refuse_to_overwrite, write_all
from mwe_common.reading import name_of, read_graphs
from mwe_concraft.arguments import IGNORED_IN_TRAINING
from mwe_models import Pipeline, kinds, load
from mwe_models.cli import app as models_command
from mwe_models.corpus.dag_format import DagFile, read_dag
from mwe_models.corpus.files import Texts
from mwe_models.corpus.limits import NO_LIMITS, Limits
from mwe_models.corpus.tagset import Tagset
from mwe_models.jit import announce_compiling
from mwe_models.pipeline.catalogue import discover
from mwe_models.pipeline.engine import WARM_UP_GRAPH
from mwe_models.polish.baselines import count_frequencies, parse_frequencies
from mwe_models.polish.corpora import read_source, read_tagset
from mwe_models.polish.options import MorphOptions, Probabilities
from mwe_models.polish.settings import MorphFormat
from mwe_models.scoring.concraft import Comparison
from mwe_models.scoring.segments import pair_up
from mwe_models.store import MANIFEST, ModelFolder

_PARAGRAPHS_AT_ONCE = 300


def train(arguments: Namespace) -> None:
    if arguments.config:
        raise InputError(
            "a Dhall configuration is not read. Leave out -c: the default tiers are cas,per/nmb,gnd and then"
            " the rest, and --tiers sets others",
            file=arguments.config,
        )
    if ignored := [f"--{name}" for name in IGNORED_IN_TRAINING if getattr(arguments, name)]:
        print(f"Ignoring {', '.join(ignored)}: this tagger is trained in another way.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        output = arguments.outmodel or Path(scratch)
        # Concraft replaces the model that it wrote before. One of another kind is refused.
        if replaces := (output / MANIFEST).exists():
            kinds.kind_of(ModelFolder.open(output), finds_mwes=False)
        given = {
            "output": output,
            "tagset": arguments.tagsetpath,
            "dev": arguments.evalpath,
            "tiers": arguments.tiers,
            "epochs": arguments.iternum,
            "guesses": arguments.guessnum,
            "from": MorphFormat.DAG,
        }
        # Through its command line, which checks the options' ranges.
        options = [f"--{name}={value}" for name, value in given.items() if value is not None]
        if replaces:
            options.append("--force")
        try:
            models_command(["train", "dag-crf", *options, "--", str(arguments.file)], prog_name="mwe-models")
        except SystemExit as ending:
            if ending.code:
                sys.exit(1)
    if not arguments.outmodel:
        print("No -o was given, so the model is not kept.", file=sys.stderr)


def tag(arguments: Namespace) -> None:
    announce_compiling()
    options, pipeline = _options(arguments), _load(arguments.model, NO_LIMITS)
    strategies = {
        Strategy.SHORTEST: arguments.shortestpath,
        Strategy.LONGEST: arguments.longestpath,
        Strategy.FREQUENCY: arguments.freqpath,
    }
    strategy = next(filter(strategies.get, strategies), Strategy.CRF)
    options = replace(options, strategy=strategy, smoothing=arguments.freqsmoothing)
    if arguments.freqpath:
        with errors_in(arguments.freqpath):
            options = replace(
                options, frequencies=parse_frequencies(Texts().read(arguments.freqpath).decode())
            )

    def parse(piece: Piece) -> bytes:
        with errors_in(name_of(arguments.infile)):
            return b"".join(
                pipeline.tag_dag(
                    piece.data, options, numeric=arguments.numericdisamb, first_line=piece.first_line
                )
            )

    _convert(arguments, parse, _PARAGRAPHS_AT_ONCE)


def server(arguments: Namespace) -> None:
    from mwe_server.serve import listen

    with listen(arguments.host, arguments.port) as listener:
        from mwe_server.parse_only import serve_parse

        options, pipeline = _options(arguments), cache(partial(_load, arguments.model, Limits()))

        def parse(dag: bytes) -> list[bytes]:
            return pipeline().tag_dag(dag, options, numeric=arguments.numericdisamb)

        try:
            parse(WARM_UP_GRAPH)
        except TaggerError as error:
            # The binding waits for ever on a server that has exited, so each reply tells of the fault.
            print(error, file=sys.stderr, flush=True)
        serve_parse(listener, parse)


def client(arguments: Namespace) -> None:
    with Client(f"{arguments.serveraddr.rstrip('/')}:{arguments.port}") as connection:

        def parse(piece: Piece) -> bytes:
            try:
                return connection.parse(piece.data.decode()).encode().lstrip(b"\n")
            except ClientError as error:
                if error.line:
                    error.file, error.line = name_of(arguments.infile), error.line + piece.first_line - 1
                raise

        _convert(arguments, parse, arguments.batchsize)


def evaluate(arguments: Namespace) -> None:
    tagset = read_tagset(arguments.tagset)
    gold, tagged = (
        read_source(path, Texts(), tagset, MorphFormat.DAG).document(by_weight=True)
        for path in (arguments.gold, arguments.tagged)
    )
    flags = ("onlyoov", "onlyamb", "onlyeos", "heedeos", "ignoretags", "weak", "expandtags")
    comparison, pairs = (
        Comparison(tagset, *(getattr(arguments, flag) for flag in flags)),
        pair_up(gold, tagged),
    )
    for form, _, theirs, ours, _ in comparison.compared(pairs) if arguments.verbose else ():
        print(
            form,
            *(" ".join(sorted(each.tags)) or "-" for each in (theirs, ours)),
            sep="\t",
            file=sys.stderr,
        )
    print("Note that in this evaluation lemmas are *not* taken into account.")
    for name, rate in comparison.rates(pairs).items():
        print(f"{name}: {'NaN' if np.isnan(rate) else rate}")


def check(arguments: Namespace) -> None:
    file = _read(arguments.file, read_tagset(arguments.tagset), keep_unsound=True)
    faults = {
        graph: InputError(
            "the weights are no path: at each node as much must leave as arrives, 1 in all",
            line=int(file.lines[file.lattice.starts[graph]]),
        )
        for graph in np.flatnonzero(file.unbalanced()).tolist()
    } | file.faults
    for graph in sorted(faults):
        print(f"{arguments.file}:{faults[graph]}")
    if faults:
        sys.exit(1)


def freqs(arguments: Namespace) -> None:
    file = _read(arguments.dagpath)
    counts = count_frequencies([(file.lattice, file.edge_weights > 0)])
    write_all(
        sys.stdout.buffer,
        "".join(f"{form}\t{right}\t{wrong}\n" for form, (right, wrong) in counts.items()).encode(),
    )


def ambi(arguments: Namespace) -> None:
    file = _read(arguments.dagpath)
    chosen = file.edge_weights >= 0.5
    print(f"AmbiStats {{ambi = {(chosen & file.lattice.ambiguous).sum()}, total = {chosen.sum()}}}")


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "train": train,
    "tag": tag,
    "server": server,
    "client": client,
    "eval": evaluate,
    "check": check,
    "freqs": freqs,
    "ambi": ambi,
}


def _read(path: Path, tagset: Tagset | None = None, *, keep_unsound: bool = False) -> DagFile:
    with errors_in(path):
        return read_dag(Texts().read(path), tagset, keep_unsound=keep_unsound)


def _options(arguments: Namespace) -> MorphOptions:
    never_guess: list[str] = []
    if arguments.blackfile:
        with errors_in(arguments.blackfile):
            never_guess = Texts().read(arguments.blackfile).decode("utf-8-sig").split()
    probabilities = Probabilities.NONE if arguments.numericdisamb else Probabilities(arguments.probtype)
    return MorphOptions(
        probabilities, guesses=arguments.mayguessnum, never_guess=frozenset(never_guess), lemmas=False
    )


def _load(model: str, limits: Limits) -> Pipeline:
    path = Path(model)
    if not path.exists() and (entry := discover(None, []).entries.get(model)):
        kinds.kind_of(entry.folder, finds_mwes=False)
        return load(model, limits=limits)
    if not path.is_dir():
        what = "is a file, and a Concraft-pl model cannot be read" if path.exists() else "does not exist"
        raise ModelError(
            f"{model} {what}. In its place name the bundled model, pl-morph, or train a model folder:"
            " mwe-concraft train TRAIN.dag -o FOLDER"
        )
    kinds.kind_of(ModelFolder.open(path), finds_mwes=False)
    return load(path, limits=limits)


def _convert(arguments: Namespace, parse: Callable[[Piece], bytes], paragraphs: int) -> None:
    def batches() -> Iterator[Piece]:
        blocks = read_graphs(arguments.infile)
        while batch := list(islice(blocks, paragraphs)):
            yield Piece(b"".join(block.data for block in batch), batch[0].first_line)

    if arguments.outfile:
        refuse_to_overwrite([arguments.outfile], [arguments.infile])
    with writing(arguments.outfile) if arguments.outfile else nullcontext(sys.stdout.buffer) as output:
        is_empty = True
        for tagged in map(parse, batches()):
            write_all(output, tagged)
            is_empty &= not tagged
        if is_empty:
            output.write(b"\n")
