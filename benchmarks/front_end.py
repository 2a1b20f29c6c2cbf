"""How well raw text becomes words, sentences, tags and lemmas: F1 over spans of characters.

    python benchmarks/front_end.py CORPORA

Each corpus's sentences are put back as they were written, ten to a paragraph. One with no stop, such as a
heading, ends its paragraph. Each genre of the English Web Treebank is read by a front end that learnt from
the other four, and the other corpora by bundled models.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import mwe_models
from mwe_common.formats import Format
from mwe_models.corpus.files import Texts
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.table import Table
from mwe_models.text.examples import Examples
from mwe_models.text.training import FrontEndTrainer
from raw_text import text_of
from tables import table

STOP = re.compile(r"[.?!…]\W*\Z")
GENRES = "weblog", "newsgroup", "reviews", "answers", "email"
CORPORA = {
    "`ga`, PARSEME test": ("ga", "parseme/1.2/GA/test.cupt.xz"),
    "`bg`, which has only the rules, PARSEME train": ("bg", "parseme/1.0/BG/train.parsemetsv.xz"),
    "`pl-morph`, NKJP dev": ("pl-morph", "nkjp1m/dev.conllu.xz"),
}
# Its start and end, its tag and its lemma.
Word = tuple[int, int, str | None, str | None]


def as_written(corpus: Table) -> tuple[str, list[list[Word]]]:
    batch, forms = corpus.batch, corpus.batch.form.strings()
    ends = [stop for start, stop in batch.spans() if not STOP.search("".join(forms[start:stop]))]
    text, spans = text_of(corpus, ends)
    words = [(*span, batch.upos[at], batch.lemma[at]) for at, span in enumerate(spans)]
    return text, [words[start:stop] for start, stop in batch.spans()]


def scores(gold: list[list[Word]], found: list[list[Word]]) -> list[str]:
    def items(sentences: list[list[Word]]) -> list[set]:
        words = [word for each in sentences for word in each]
        tagged = ({(*word[:2], word[at]) for word in words if word[at] not in (None, "_")} for at in (2, 3))
        return [{word[:2] for word in words}, {(each[0][0], each[-1][1]) for each in sentences}, *tagged]

    return [
        f"{200 * len(theirs & ours) / (len(theirs) + len(ours)):.1f}" if theirs and ours else ""
        for theirs, ours in zip(items(gold), items(found), strict=True)
    ]


def held_out_genres(path: Path) -> Iterator[list[str]]:
    blocks = Texts().read(path).split(b"\n\n")
    for genre in GENRES:
        mark = f"# sent_id = {genre}".encode()
        others, own = (
            read_tables(b"\n\n".join(each for each in blocks if (mark in each) == is_own), Format.CONLLU)
            for is_own in (False, True)
        )
        sentences = np.arange(others[0].batch.sentence_count)
        trainer = FrontEndTrainer(Examples.of(others), sentences >= 0, sentences // 50 % 4, "en", "en")
        front_end, (text, gold) = trainer.train(0, map)[0], as_written(own[0])
        found, _ = front_end.words_of(front_end.splitter.split(text))
        columns = found.begins, found.ends, found.tag("upos").strings(), found.tag("lemma").strings()
        words = list(zip(*columns, strict=True))
        yield [f"English {genre}, held out", *scores(gold, [words[a:b] for a, b in found.batch().spans()])]


def bundled(model: str, path: Path) -> list[str]:
    [corpus] = read_tables(Texts().read(path), Format(path.suffixes[-2][1:]))
    text, gold = as_written(corpus)
    sentences = mwe_models.load(model).tag(text=text).sentences
    return scores(gold, [[(w.start, w.end, w.upos, w.lemma) for w in each.words] for each in sentences])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    folder = parser.parse_args().corpora
    table(
        ["F1", "Words", "Sentences", "UPOS", "Lemmas"],
        *held_out_genres(folder / "ud/en-ewt/train.conllu.xz"),
        *([name, *bundled(model, folder / path)] for name, (model, path) in CORPORA.items()),
    )
