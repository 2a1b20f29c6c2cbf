"""Rules that cut a run of characters with no white space into tokens: simplemma's, and what it leaves out."""

import re
import unicodedata
from itertools import pairwise

from simplemma.tokenizer import TOKREGEX

from mwe_models.corpus.folding import composed
from mwe_models.vocabulary import Vocabulary

Span = tuple[int, int]

_JOINT = re.compile(r"['’´-]")
_APOSTROPHES = str.maketrans("’´", "''")
# Each is one word: a web or e-mail address, and letters with stops, as in U.S.A.
_WHOLE = re.compile(
    r"(?<![\w.@/-])(?:www\.[\w./?=&%#~+-]*[\w/]|\w[\w.+-]{0,63}@\w[\w-]*(?:\.[\w-]+)+|[^\W\d_]\.(?:[^\W\d_]{1,2}\.)+(?!\w))"
)
# Dashes and emphasis, as in `up--sadly`, `**up**` and `_up_`, but not `snake_case`.
_PLAIN_TEXT_MARK = re.compile(r"--++|\*++|(?<!\w)_++|(?<!_)_++(?!\w)")
_DASH_OR_FRACTION = re.compile(r"—|(?<![\d/])\d/\d{1,2}(?![\d/])")
_CLOSING = ".,;:!?)]>\"'”’»"
_LONGEST_SPLIT = 60
# By far the commonest kind of run that is not one word. A stop may be an abbreviation's.
_AMID_MARKS = re.compile(r'([“"(]?)([^\W\d_]+)([,.;:!?]?)([”")]?)')


def split_run(run: str, known: Vocabulary) -> list[str]:
    if run.isalpha():
        return [run]
    if match := _AMID_MARKS.fullmatch(run):
        return list(filter(None, match.groups()))
    ends = [start + end for start, stop in _tokens(run) for end in _parts(run[start:stop], known)]
    return [run[start:end] for start, end in pairwise([0, *ends])]


def is_plain(run: str, *, is_last: bool) -> bool:
    """Whether any corpus would cut it as the rules do. The last run of a sentence has that one's stop."""
    run = run if run.isascii() else composed(run)
    return run.isalpha() or (_AMID_MARKS.fullmatch(run) is not None and (is_last or "." not in run))


def settled_spans(run: str) -> list[Span]:
    """Those that the rules cut off and keep whole, whatever a corpus would do."""
    if "://" in run:
        return [(0, len(run))]
    return [
        match.span()
        for pattern in (_PLAIN_TEXT_MARK, _WHOLE, _DASH_OR_FRACTION)
        for match in pattern.finditer(run)
    ]


def _tokens(run: str) -> list[Span]:
    """simplemma drops symbols, and the marks of scripts that it does not know, which would cut a word."""
    if run.isalpha():
        return [(0, len(run))]
    letters = list(run.replace("´", "'"))
    for at in () if run.isascii() else range(1, len(run)):
        if letters[at - 1].isalpha() and unicodedata.category(run[at]) in ("Mn", "Mc", "Me", "Cf"):
            letters[at] = "a"
    bounds = {bound for token in TOKREGEX.finditer("".join(letters)) for bound in token.span()}
    if "://" in run:  # whose token would take in the punctuation after it
        bounds.update(range(len(run.rstrip(_CLOSING)), len(run)))
    else:
        bounds.update(bound for mark in _PLAIN_TEXT_MARK.finditer(run) for bound in mark.span())
        for whole in _WHOLE.finditer(run) if "." in run else ():
            bounds.difference_update(range(*whole.span()))
            bounds.update(whole.span())
    return list(pairwise(sorted({0, *bounds, len(run)})))


def _parts(token: str, known: Vocabulary) -> list[int]:
    """Where each ends. A token is cut as training cut its like: *do|n't*, *l'|homme*, *dit|-il*."""
    if len(token) > _LONGEST_SPLIT or "." in token or not (joint := _JOINT.search(token, 1, len(token) - 1)):
        return [len(token)]

    def count(part: str) -> int:
        return known.count(part) + (
            known.count(plain) if (plain := part.translate(_APOSTROPHES)) != part else 0
        )

    if count(token):
        return [len(token)]
    at = joint.start()
    if joint[0] == "-" and known.cuts_at_hyphens:
        return [at, at + 1, *(at + 1 + end for end in _parts(token[at + 1 :], known))]
    # By the count of the part that keeps the joint. The other part is often a rare word.
    cuts = {cut: count(token[cut:]) for cut in (at - 1, at) if cut} | {at + 1: count(token[: at + 1])}
    cut = max(cuts, key=cuts.__getitem__)
    if cuts[cut] > 1:
        return [cut, *(cut + end for end in _parts(token[cut:], known))]
    return [len(token)]
