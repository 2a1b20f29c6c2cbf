"""Accuracy and speed of the Polish tagger on NKJP, beside Concraft-pl.

    python benchmarks/polish.py CORPORA [--only accuracy concraft universal speed training]

CORPORA has nkjp1m/, concraft/expected/ and parseme/1.1/PL/. Accuracy and speed are the bundled pl-morph's.
"""

import argparse
import io
import os
import re
import tempfile
import time
from pathlib import Path
from statistics import median

from xopen import xopen

import mwe_client
from mwe_models import kinds
from mwe_models.corpus.files import Texts
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.corpora import read_source, score_on
from mwe_models.polish.options import Options, Probabilities, Strategy
from mwe_models.scoring import segments
from mwe_models.scoring.parseme import Score
from mwe_models.store import BUNDLED, ModelFolder
from speed import BIN, measure
from tables import table


def read(path: Path) -> str:
    with xopen(path) as file:
        return file.read()


def raw_text(conllu: Path) -> str:
    marks = re.findall(r"^# (?:newpar.*|text = (.*))", read(conllu), re.MULTILINE)
    return "".join(f"{sentence} " if sentence else "\n\n" for sentence in marks)


def both(score: Score) -> str:
    return f"{100 * score.precision:.2f} / {100 * score.recall:.2f}"


def accuracy(corpora: Path, scratch: Path) -> None:
    tagger = kinds.load_morph_tagger(ModelFolder.open(BUNDLED / "pl-morph"))
    from_text, from_words = {}, {}
    for part in ("dev", "test"):
        gold = read_source(corpora / "nkjp1m" / f"{part}.conllu.xz", Texts(), None)
        from_words[part], document = score_on(tagger, gold), gold.document()
        lattice = analyse_text(raw_text(gold.path), tagger.analyser).lattice
        for strategy in Strategy:
            tagging = tagger.tag(lattice, Options(Probabilities.NONE, strategy))
            from_text[part, strategy] = segments.report(document, segments.of_tagging(lattice, tagging))

    names = ["tags", "lemmas", "unknown_tags", "unknown_lemmas", "words", "sentences"]
    table(
        ["F1 on test", *(name.replace("_", " ").capitalize() for name in names)],
        ["Gold words", *(f"{100 * from_words['test'][name].f1:.2f}" for name in names[:4]), "", ""],
        ["Raw text", *(f"{100 * from_text['test', Strategy.CRF][name].f1:.2f}" for name in names)],
    )
    table(
        ["Ambiguous segments, P / R", "dev", "test"],
        *(
            [strategy, *(both(from_text[part, strategy]["ambiguous_words"]) for part in from_words)]
            for strategy in Strategy
        ),
    )


def concraft(corpora: Path, scratch: Path) -> None:
    nkjp, model, tagged = corpora / "nkjp1m", scratch / "small", scratch / "dev.dag"
    measure([BIN / "mwe-models", "train", "dag-crf", nkjp / "train-50k.dag.xz", "-o", model])
    measure([BIN / "mwe-client", "tag", nkjp / "dev.input.dag.xz", "-m", model, "-o", tagged])
    gold, *outputs = (
        read_source(path, Texts(), None).document()
        for path in (nkjp / "dev.dag.xz", tagged, corpora / "concraft" / "expected" / "nkjp-dev.dag.xz")
    )
    reports = [segments.report(gold, output) for output in outputs]
    table(
        ["Trained on 50,000 words, P / R", "mwe-tagger", "Concraft-pl"],
        *(
            [name.replace("_", " ").capitalize(), *(both(report[name]) for report in reports)]
            for name in ("tags", "unknown_tags", "sentence_ends", "ambiguous_words")
        ),
    )


def universal(corpora: Path, scratch: Path) -> None:
    """Only the sentences that PARSEME took from the UD treebank follow its conventions."""
    blocks = read(corpora / "parseme" / "1.1" / "PL" / "test.cupt.xz").split("\n\n")
    gold, tagged = scratch / "ud.cupt", scratch / "ud.conllu"
    gold.write_text(
        "".join(
            f"{block}\n\n" for block in blocks if re.search(r"orig_file_sentence = (120|310|330)-", block)
        ),
        encoding="utf-8",
    )
    measure([BIN / "mwe-client", "tag", gold, "-m", "pl-morph", "-o", tagged])
    header = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"
    gold.write_text(header + gold.read_text(encoding="utf-8"), encoding="utf-8")
    score = segments.report(*(read_source(path, Texts(), None).document() for path in (gold, tagged)))["upos"]
    table(["UPOS", "Words", "Accuracy"], ["PARSEME 1.1 PL test", f"{score.gold:,}", f"{100 * score.f1:.2f}"])


def speed(corpora: Path, scratch: Path) -> None:
    """File to file through a running server. It and the client share one core."""
    text = raw_text(corpora / "nkjp1m" / "dev.conllu.xz")
    dag = read(corpora / "nkjp1m" / "dev.input.dag.xz")
    flat = " ".join(text.split()) + " "
    inputs = {
        "DAG to DAG, with marginals": ("a.dag", dag),
        "Text to CoNLL-U": ("b.txt", text),
        "One paragraph": ("c.txt", flat[: len(flat) // 10]),
        "One paragraph, ten times as long": ("d.txt", flat),
    }
    cores, rows = os.sched_getaffinity(0), []
    os.sched_setaffinity(0, {min(cores)})
    with mwe_client.local() as client:
        for title, (name, content) in inputs.items():
            (scratch / name).write_text(content, encoding="utf-8")
            times = []
            for _ in range(4):
                started = time.perf_counter()
                words = client.tag_file(scratch / name, io.BytesIO(), model="pl-morph").words
                times.append(time.perf_counter() - started)
            seconds = median(times[1:])
            rows.append([title, f"{words:,}", f"{seconds:.2f}", f"{round(words / seconds, -3):,.0f}"])
    os.sched_setaffinity(0, cores)
    table(["Tagging on one core", "Words", "Seconds", "Words/s"], *rows)


def training(corpora: Path, scratch: Path) -> None:
    rows = []
    for name in ("train-50k.dag.xz", "train.conllu.xz"):
        seconds, megabytes = measure(
            [BIN / "mwe-models", "train", "dag-crf", corpora / "nkjp1m" / name, "-o", scratch / name]
        )
        rows.append([name.removesuffix(".xz"), f"{seconds:.0f}", f"{megabytes:,.0f}"])
    table(["Training", "Seconds", "MB"], *rows)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, concraft, universal, speed, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            parts[name](arguments.corpora, Path(scratch))


if __name__ == "__main__":
    main()
