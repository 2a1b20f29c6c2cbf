"""What a tagger missed, made up, or got partly right, by expression."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.files import Corpus
from mwe_models.report.concordance import WHOLE_SENTENCE, locator, printable
from mwe_models.report.headwords import Use, headword, usual_verb_place


class Kind(StrEnum):
    MISSED = "missed"
    FALSE = "false"
    PARTLY_RIGHT = "partly right"


class Mistake(NamedTuple):
    kind: Kind
    gold: Mwe | None
    predicted: Mwe | None


@dataclass
class _Group:
    uses: Counter[Use] = field(default_factory=Counter)
    mistakes: list[dict[str, Any]] = field(default_factory=list)


def mistakes_of(gold: Sequence[Mwe], predicted: Sequence[Mwe]) -> Iterator[Mistake]:
    """As in the MWE-based score, categories do not count. Wrong MWEs that share words pair off."""
    theirs, ours = ({(mwe.sentence, mwe.indexes): mwe for mwe in mwes} for mwes in (gold, predicted))
    false = {key: mwe for key, mwe in ours.items() if key not in theirs}
    by_word = defaultdict(list)
    for sentence, indexes in false:
        for index in indexes:
            by_word[sentence, index].append((sentence, indexes))
    for key, mwe in theirs.items():
        if key in ours:
            continue
        shared = Counter(
            other for index in mwe.indexes for other in by_word[mwe.sentence, index] if other in false
        )
        if shared:
            yield Mistake(Kind.PARTLY_RIGHT, mwe, false.pop(shared.most_common(1)[0][0]))
        else:
            yield Mistake(Kind.MISSED, mwe, None)
    yield from (Mistake(Kind.FALSE, None, mwe) for mwe in false.values())


def by_expression(gold: Corpus, predicted: Corpus) -> list[dict[str, Any]]:
    """The commonest first. The two have the same words, and places are those in the gold file."""
    scored, locate = gold.batch.any_word(gold.annotated_words), locator(gold)

    def described(mwe: Mwe) -> dict[str, Any]:
        concordance, own = locate(mwe)
        return {
            "category": printable(mwe.category),
            "word_ids": [index + 1 for index in mwe.indexes],
            "sentence": concordance.example(own, WHOLE_SENTENCE).marked,
        }

    groups: dict[tuple[str, ...], _Group] = defaultdict(_Group)
    found = mistakes_of(gold.mwes, [mwe for mwe in predicted.mwes if scored[mwe.sentence]])
    for mwe, mistake in sorted((mwe, each) for each in found if (mwe := each.gold or each.predicted)):
        concordance, own = locate(mwe)
        use, example = concordance.use(own), concordance.example(own, 0)
        place = {
            "file": example.file,
            "line": example.line,
            "sentence_id": concordance.sentence_ids[own.sentence],
        }
        sides = {"gold": mistake.gold, "predicted": mistake.predicted}
        groups[use.lemmas].uses[use] += 1
        groups[use.lemmas].mistakes.append(
            {"kind": mistake.kind.value}
            | place
            | {name: side and described(side) for name, side in sides.items()}
        )
    verb_place = usual_verb_place(group.uses for group in groups.values())
    named = sorted(
        (-len(group.mistakes), headword(group.uses, verb_place), lemmas) for lemmas, group in groups.items()
    )
    return [
        {"expression": name, "count": -count, "errors": groups[lemmas].mistakes}
        for count, name, lemmas in named
    ]


def as_text(groups: list[dict[str, Any]]) -> Iterator[str]:
    def counted(mistakes: list[dict[str, Any]]) -> str:
        counts = Counter(each["kind"] for each in mistakes)
        return ", ".join(f"{counts[kind]:,} {kind}" for kind in Kind if counts[kind]) or "none"

    yield f"Errors: {counted([each for group in groups for each in group['errors']])}"
    for group in groups:
        yield f"\n{group['expression']}: {counted(group['errors'])}"
        for each in group["errors"]:
            first = each["gold"] or each["predicted"]
            place = f"{each['file']}:{each['line']}"
            yield f"  {each['kind']:12}  {first['category']:9}  {first['sentence']}  ({place})"
            if each["gold"] and (ours := each["predicted"]):
                yield f"  {'  tagged as':12}  {ours['category']:9}  {ours['sentence']}"
