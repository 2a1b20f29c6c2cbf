"""The peer for speed: a python-crfsuite chain tagger with 15 features from lemmas, tags and heads.

    python benchmarks/crfsuite_peer.py MODEL IN.conllu OUT

It does the least that it can: plain `str.split`, no checks, and BIO labels in place of MWE codes.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pycrfsuite

Rows = list[list[str]]


def sentences(lines: Iterable[str]) -> Iterator[tuple[list[str], Rows]]:
    """Each sentence's other lines, and its words."""
    others, words = [], []
    for line in lines:
        if line == "\n":
            yield others, words
            others, words = [], []
        elif (row := line[:-1].split("\t"))[0].isdigit():
            words.append(row)
        else:
            others.append(line)


def features(words: Rows) -> list[list[str]]:
    lemmas = ["<s>", *(word[2] for word in words), "</s>"]
    tags = ["<s>", *(word[3] for word in words), "</s>"]
    result = []
    for at, word in enumerate(words, 1):
        lemma, tag, relation, head = lemmas[at], tags[at], word[7], int(word[6])
        result.append(
            [
                f"l={lemma}",
                f"t={tag}",
                f"r={relation}",
                f"-l={lemmas[at - 1]}",
                f"+l={lemmas[at + 1]}",
                f"-t={tags[at - 1]}",
                f"+t={tags[at + 1]}",
                f"-ll={lemmas[at - 1]} {lemma}",
                f"+ll={lemma} {lemmas[at + 1]}",
                f"hl={lemmas[head]}",
                f"ht={tags[head]}",
                f"lhl={lemma} {lemmas[head]}",
                f"lht={lemma} {tags[head]}",
                f"thl={tag} {lemmas[head]}",
                f"lr={lemma} {relation}",
            ]
        )
    return result


def labels(words: Rows) -> list[str]:
    categories, result = {}, []
    for word in words:
        number, _, category = word[10].split(";")[0].partition(":")
        if category:
            categories[number] = category
        result.append(f"{'B' if category else 'I'}-{categories[number]}" if number in categories else "O")
    return result


def train(lines: Iterable[str], model: Path) -> None:
    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 50}, verbose=False)
    for _, words in sentences(lines):
        trainer.append(features(words), labels(words))
    trainer.train(str(model))


def tag(model: str, source: str, target: str) -> None:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    with Path(source).open(encoding="utf-8") as lines, Path(target).open("w", encoding="utf-8") as out:
        for others, words in sentences(lines):
            tagged = [
                "\t".join([*word, label]) + "\n"
                for word, label in zip(words, tagger.tag(features(words)), strict=True)
            ]
            out.write("".join([*others, *tagged, "\n"]))


if __name__ == "__main__":
    tag(*sys.argv[1:])
