"""Accuracy and speed of the Polish tagger on NKJP, beside Concraft-pl.

    python benchmarks/polish.py CORPORA [--only accuracy as_typed baroque concraft universal training]

CORPORA has nkjp1m/, concraft/expected/, ud/pl-mpdt/ and parseme/1.1/PL/.
"""

import argparse
import re
import tempfile
from pathlib import Path

from xopen import xopen

from mwe_common.choices import Strategy
from mwe_models import kinds
from mwe_models.corpus.files import Texts
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.corpora import read_source, score_on
from mwe_models.polish.options import MorphOptions, Probabilities
from mwe_models.scoring import segments
from mwe_models.scoring.parseme import Score
from mwe_models.store import BUNDLED, ModelFolder
from running import BIN, measure, raw_text
from tables import table

WITHOUT_DIACRITICS = str.maketrans("ąćęłńóśźżĄĆĘŁŃÓŚŹŻ", "acelnoszzACELNOSZZ")


def read(path: Path) -> str:
    with xopen(path) as file:
        return file.read()


def both(score: Score) -> str:
    return f"{100 * score.precision:.2f} / {100 * score.recall:.2f}"


def from_raw_text(model: str, gold: Path, scratch: Path) -> dict[str, Score]:
    (scratch / "in.txt").write_text(raw_text(gold), encoding="utf-8")
    measure([BIN / "mwe-client", "tag", scratch / "in.txt", "-m", model, "-o", scratch / "out.conllu"])
    return segments.report(
        *(read_source(path, Texts(), None).document() for path in (gold, scratch / "out.conllu"))
    )


def accuracy(corpora: Path, scratch: Path) -> None:
    tagger = kinds.load_morph_tagger(ModelFolder.open(BUNDLED / "pl-morph"))
    from_text, from_words = {}, {}
    for part in ("dev", "test"):
        gold = read_source(corpora / "nkjp1m" / f"{part}.conllu.xz", Texts(), None)
        from_words[part], document = score_on(tagger, gold), gold.document()
        lattice = analyse_text(raw_text(gold.path), tagger.analyser).lattice
        for strategy in Strategy:
            tagging = tagger.tag(lattice, MorphOptions(Probabilities.NONE, strategy))
            from_text[part, strategy] = segments.report(document, segments.of_tagging(lattice, tagging))

    fast = from_raw_text("pl-morph-fast", gold.path, scratch)
    names = ["tags", "lemmas", "unknown_tags", "unknown_lemmas", "words", "sentences"]
    table(
        ["F1 on test", *(name.replace("_", " ").capitalize() for name in names)],
        ["Gold words", *(f"{100 * from_words['test'][name].f1:.2f}" for name in names[:4]), "", ""],
        ["Raw text", *(f"{100 * from_text['test', Strategy.CRF][name].f1:.2f}" for name in names)],
        ["Raw text, `pl-morph-fast`", *(f"{100 * fast[name].f1:.2f}" for name in names)],
    )
    table(
        ["Ambiguous segments, P / R", "dev", "test"],
        *(
            [strategy, *(both(from_text[part, strategy]["ambiguous_words"]) for part in from_words)]
            for strategy in Strategy
        ),
    )


def as_typed(corpora: Path, scratch: Path) -> None:
    """The forms and texts of dev lose their diacritics. The lemmas keep theirs."""
    dev, stripped = corpora / "nkjp1m" / "dev.conllu.xz", scratch / "stripped.conllu"
    plain = re.sub(
        r"^(# text = .*|[\d-]+\t[^\t]*)",
        lambda typed: typed[0].translate(WITHOUT_DIACRITICS),
        read(dev),
        flags=re.MULTILINE,
    )
    stripped.write_text(plain, encoding="utf-8")
    tags_and_lemmas(
        "Raw text of dev",
        {"As it is": ("pl-morph", dev), "Without diacritics": ("pl-morph", stripped)},
        scratch,
    )


def baroque(corpora: Path, scratch: Path) -> None:
    [dev] = corpora.glob("ud/pl-mpdt/dev.conllu*")
    tags_and_lemmas(
        "Raw text of MPDT's dev",
        {f"`{model}`": (model, dev) for model in ("pl-morph", "pl-morph-baroque")},
        scratch,
    )


def tags_and_lemmas(title: str, trials: dict[str, tuple[str, Path]], scratch: Path) -> None:
    scores = {name: from_raw_text(*trial, scratch) for name, trial in trials.items()}
    table(
        [title, "Tags", "Lemmas"],
        *(
            [name, f"{100 * each['tags'].f1:.2f}", f"{100 * each['lemmas'].f1:.2f}"]
            for name, each in scores.items()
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


def training(corpora: Path, scratch: Path) -> None:
    rows = []
    for name in ("train-50k.dag.xz", "train.conllu.xz"):
        seconds, megabytes, _ = measure(
            [BIN / "mwe-models", "train", "dag-crf", corpora / "nkjp1m" / name, "-o", scratch / name]
        )
        rows.append([name.removesuffix(".xz"), f"{seconds:.0f}", f"{megabytes:,.0f}"])
    table(["Training", "Seconds", "MB"], *rows)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, as_typed, baroque, concraft, universal, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            parts[name](arguments.corpora, Path(scratch))


if __name__ == "__main__":
    main()
