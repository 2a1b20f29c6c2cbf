"""What the project adds to the public corpora. All its labels and lexicons were written by models."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
from xopen import xopen

from labelled import labelled_sentences
from mwe_models.corpus.files import read_corpus
from mwe_models.text.examples import Examples
from mwe_models.text.training import FrontEndTrainer

DATA = Path(__file__).parent / "data"
# A sentence's text, and its cupt codes by the offset at which their word ends.
Labelled = tuple[str, dict[int, str]]


def lexicons_of(language: str, corpora: Path) -> list[Path]:
    return [*sorted(corpora.glob(f"lexicons/{language.upper()}/*")), *DATA.glob(f"lexicons/{language}.tsv")]


def english_corpora(corpora: Path, scratch: Path) -> list[Path]:
    """As cupt files: our labels on the web treebank; and on the novels, with our own sentences."""
    treebank = corpora / "ud/en-ewt/train.conllu.xz"
    prose = [*labelled_sentences(DATA / "english.txt"), *_labelled_novels(corpora / "text/EN")]
    texts = {"web.cupt": _labelled_treebank(treebank), "prose.cupt": _tagged(prose, treebank)}
    for name, text in texts.items():
        (scratch / name).write_text(text, encoding="utf-8")
    return [scratch / name for name in texts]


def without_subjects(corpora: Path, scratch: Path) -> Path:
    """For each verb of the English treebank, a clause that opens with it, as in notes: *Folds flat.*"""
    clauses: dict[str, list[list[str]]] = {}
    for sentence in _read(corpora / "ud/en-ewt/train.conllu.xz").split("\n\n"):
        rows = [line.split("\t") for line in re.findall(r"(?m)^[\d-]+\t.*", sentence)]
        for first, (_, form, lemma, *tags) in enumerate(row[:5] for row in rows):
            rest = list(takewhile(lambda row: row[3] not in ("PUNCT", "_"), rows[first + 1 :]))
            if tags == ["VERB", "VBZ"] and form.islower() and rest:
                words = [[form.capitalize(), lemma, "VERB"], *(row[1:4] for row in rest), [".", ".", "PUNCT"]]
                clauses[form] = min(clauses.get(form, words), words, key=len)
    text = "# global.columns = ID FORM LEMMA UPOS\n"
    for words in clauses.values():
        text += "".join("\t".join([str(at), *word]) + "\n" for at, word in enumerate(words, 1)) + "\n"
    (target := scratch / "without-subjects.conllu").write_text(text, encoding="utf-8")
    return target


def with_coarse_tags(source: Path, scratch: Path) -> Path:
    """Without trees, and with a tag's first letter: the Slovene files differ in how fine their tags are."""
    text = "# global.columns = ID FORM LEMMA UPOS MISC PARSEME:MWE\n"
    for line in _read(source).splitlines(keepends=True):
        if not line.startswith("#"):
            cells = line.split("\t")
            text += "\t".join([*cells[:3], cells[3][0], *cells[9:]]) if line.strip() else line
    (target := scratch / source.stem).write_text(text, encoding="utf-8")
    return target


def _read(path: Path) -> str:
    with xopen(path, encoding="utf-8-sig") as file:
        return file.read()


def _rows(name: str) -> Iterator[list[str]]:
    return (line.split("\t") for line in _read(DATA / name).splitlines() if not line.startswith("#"))


def _codes(mwes: list[str]) -> dict[int, str]:
    """From the like of `VID 3 5`."""
    codes = defaultdict(list)
    for number, (category, first, *others) in enumerate(map(str.split, mwes), 1):
        codes[int(first)].append(f"{number}:{category}")
        for place in others:
            codes[int(place)].append(str(number))
    return {place: ";".join(some) for place, some in codes.items()}


def _labelled_treebank(treebank: Path) -> str:
    labels = {sent_id: _codes(mwes) for sent_id, *mwes in _rows("english_web.tsv")}
    text, seen = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n", set()
    for sentence in _read(treebank).strip().split("\n\n"):
        [sent_id] = re.findall(r"# sent_id = (.*)", sentence)
        lines = re.findall(r"(?m)^\d+\t.*", sentence)
        forms = tuple(line.split("\t")[1] for line in lines)
        # STREUSLE has the reviews.
        if not sent_id.startswith("reviews") and "\tVERB\t" in sentence and forms not in seen:
            seen.add(forms)
            codes = labels.get(sent_id, {})
            text += "".join(f"{line}\t{codes.get(at, '*')}\n" for at, line in enumerate(lines, 1)) + "\n"
    return text


def _labelled_novels(folder: Path) -> Iterator[Labelled]:
    novels = {path.name.partition(".")[0]: _read(path) for path in folder.iterdir()}
    for novel, start, end, *mwes in _rows("english_novels.tsv"):
        yield novels[novel][int(start) : int(end)].replace("\n", " "), _codes(mwes)


def _tagged(labelled: list[Labelled], treebank: Path) -> str:
    """With the words, lemmas and tags that a front end learnt from the treebank gives."""
    examples = Examples.of(read_corpus([treebank], need_categories=False).tables)
    sentences = np.arange(examples.batch.sentence_count)
    front_end, _ = FrontEndTrainer(examples, sentences >= 0, sentences // 50 % 4, "en", "en").train(0, map)
    text = "# global.columns = ID FORM LEMMA UPOS PARSEME:MWE\n"
    for line, codes in labelled:
        words, _ = front_end.words_of(front_end.splitter.split(line, by_line=True))
        ends = words.ends.tolist()
        # An MWE may have lost a word to another tokenisation.
        if codes.keys() <= set(ends):
            for at, end in enumerate(ends):
                cells = words.form[at], words.tag("lemma")[at], words.tag("upos")[at], codes.get(end, "*")
                text += "\t".join([str(at + 1), *cells]) + "\n"
            text += "\n"
    return text
