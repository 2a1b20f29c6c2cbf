"""How well raw text is split into words and sentences: F1 over spans of characters.

    python benchmarks/splitting.py CORPORA

Each corpus's sentences are put back as they were written, ten to a paragraph. One with no stop, such as a
heading, ends its paragraph. No test set is read.
"""

import argparse
import re
from pathlib import Path

import mwe_models
from mwe_common.formats import Format
from mwe_models.corpus.files import Texts
from mwe_models.corpus.reader import read_tables
from raw_text import text_of
from tables import table

STOP = re.compile(r"[.?!…]\W*\Z")
CORPORA = {
    "English, PARSEME train": ("en", "parseme/1.1/EN/train.cupt.xz"),
    "English, Web Treebank": ("en", "ud/en-ewt/train.conllu.xz"),
    "Irish, PARSEME dev": ("ga", "parseme/1.2/GA/dev.cupt.xz"),
    "Bulgarian, PARSEME train": ("bg", "parseme/1.0/BG/train.parsemetsv.xz"),
    "Polish, NKJP dev": ("pl-morph", "nkjp1m/dev.conllu.xz"),
}


def f1(gold: set, found: set) -> str:
    return f"{200 * len(gold & found) / (len(gold) + len(found)):.1f}"


def scores(model: str, path: Path) -> list[str]:
    [corpus] = read_tables(Texts().read(path), Format(path.suffixes[-2][1:]))
    forms = corpus.batch.form.strings()
    ends = [stop for start, stop in corpus.batch.spans() if not STOP.search("".join(forms[start:stop]))]
    text, words = text_of(corpus, ends)
    sentences = {(words[start][0], words[stop - 1][1]) for start, stop in corpus.batch.spans()}
    found = [each.words for each in mwe_models.load(model).tag(text=text).sentences]
    return [
        f1(set(words), {(word.start, word.end) for each in found for word in each}),
        f1(sentences, {(each[0].start, each[-1].end) for each in found}),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    folder = parser.parse_args().corpora
    table(
        ["F1", "Words", "Sentences"],
        *([name, *scores(model, folder / path)] for name, (model, path) in CORPORA.items()),
    )
