"""Where sentences end. sentencex judges each stop, and is corrected by what is known of the words beside it.

It is shown those two words alone: given a paragraph, it would keep all the sentences of a quotation together.
"""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import sentencex

from mwe_models.corpus.batch import Column
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Bools, Ints
from mwe_models.text.dictionary import entries_of, is_in_dictionary
from mwe_models.text.softmax import Atoms, Softmax, keys_of
from mwe_models.text.spelling import Spelling, with_plain_marks
from mwe_models.vocabulary import Vocabulary

_STOPS = tuple(".?!…।॥؟۔。！？։።")
_QUOTES = "\"'”’“‘»«"
_CLOSERS, _OPENERS = _QUOTES + ")]}_*", _QUOTES + "„‚([{_*¿¡-–—"
# Where a space comes before them, as in French.
_LONE_CLOSERS = frozenset("»”)]")
_CONTINUING = (",", ";", ":", *_STOPS)
# Of the words in training. With a capital, one this frequent more likely starts a sentence than is a name.
_FREQUENT, _VERY_FREQUENT = 4e-4, 1e-3
_SHARE_BANDS = [2e-5, 1e-4, _FREQUENT, 2e-3]
_LONGEST_ABBREVIATION, _LONGEST_SHOWN = 4, 40
_LONGEST_FUNCTION_WORD = 5
# In runs.
_LONGEST_NAME = 3
_SPEECH = re.compile(
    r"said|says|told|tells|cried|cries|replied|replies|wrote|(add|answer|ask|call|demand|exclaim|insist|mutter|repeat"
    r"|scream|shout|whisper|wonder|yell)(ed|s)|(inquir|enquir|continu|urg)e[ds]|snapped|begged"
)
# In runs. *През 2001 г.* more likely opens a sentence than is one.
_SHORTEST_BEFORE_UNIT = 4
# The rules hold of more kinds of text than any corpus has, so a model must be this sure to overrule them.
_SURE = 0.75
_DOTTED = re.compile(r"[^\W\d_]{1,3}(\.[^\W\d_]{1,3})+")
_CLIPPED = re.compile(r"[A-Z][a-z]*[b-df-hj-np-tv-xz]{2}|[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]")


class Reason(IntEnum):
    """Why a sentence ends at a stop, and from LISTED on why not. Stored models depend on the numbers."""

    USUAL = auto()
    ALL_IN_LOWER_CASE = auto()
    ORDINARY_WORD = auto()
    BEFORE_WORD = auto()
    LISTED = auto()
    # As in *“Oh! what a pity!” she said.* No model may overrule this one.
    GOES_ON = auto()
    BEFORE_LOWER_CASE = auto()
    ATTRIBUTION = auto()
    BEFORE_NUMBER = auto()
    INITIAL = auto()
    UNLISTED = auto()


@dataclass(frozen=True)
class Stops:
    """The stops that end a run of characters within a paragraph. `language` is a code such as `en`."""

    runs: Column
    opens_paragraph: Bools
    language: str | None
    dictionary: str | None
    known: Vocabulary

    def opens_sentence(self, model: Softmax | None) -> Bools:
        """Of each run."""
        opens, (stops, is_plain) = self.opens_paragraph.copy(), self._stops
        opens[stops[is_plain] + 1] = True
        if len(self.places):
            ends = model.corrected(self.atoms(), self.proposed, _SURE) if model else self.proposed
            opens[self.openers[ends & (self.reasons != Reason.GOES_ON)]] = True
        return opens

    @cached_property
    def places(self) -> Ints:
        """The runs whose stop is in doubt."""
        stops, is_plain = self._stops
        return stops[~is_plain]

    @cached_property
    def _stops(self) -> tuple[Ints, Bools]:
        """The runs that have one, and which of those are an ordinary word and its stop before a capital."""
        has_stop = self.runs.map(lambda run: run.rstrip(_CLOSERS).endswith(_STOPS), np.bool_)
        stops = np.flatnonzero(has_stop)
        stops = stops[~self._is_beyond[self._after_closer(stops)]]
        own, following = self.runs.select(stops), self.runs.select(stops + 1)
        stems = [run.rstrip(_CLOSERS).removesuffix(".") for run in own.values]
        is_ordinary = [
            stem.isalpha()
            and stem.islower()
            and (len(stem) > _LONGEST_ABBREVIATION or share >= _FREQUENT)
            and _is_end(self.language, stem[-_LONGEST_SHOWN:], ".", "Xx")
            for stem, share in zip(stems, self._shares(stems), strict=True)
        ]
        has_capital = following.map(lambda run: run.lstrip(_OPENERS)[:1].isupper(), np.bool_)
        return stops, np.array(is_ordinary, np.bool_)[own.ids] & has_capital

    @cached_property
    def openers(self) -> Ints:
        """The runs that would open the next sentence."""
        return self._after_closer(self.places)

    @property
    def proposed(self) -> Bools:
        return self.reasons < Reason.LISTED

    def atoms(self) -> Atoms:
        stems, stops, closers = zip(*self._endings, strict=True)
        stem, following = Spelling.of(list(stems)).atoms, Spelling.of(self._following).atoms
        marks = {
            "stop": [stop[-2:] for stop in stops],
            "closers": closers,
            "openers": [run[:1] * (run[0] in _OPENERS) for run in self._runs_at(self.openers)],
            "before": [
                run.lower() for run in self._runs_at(self.places - 1, self.opens_paragraph[self.places])
            ],
            "second": [run.lower().rstrip(".,") for run in self._runs_after(1)],
        }
        return {name: hash_strings(map(with_plain_marks, some)) for name, some in marks.items()} | {
            "reason": keys_of(self.reasons),
            "stem": stem["form"],
            "stem_shape": stem["shape"] + stem["length"].clip(max=_LONGEST_ABBREVIATION + 2),
            "stem_band": keys_of(np.digitize(self._stem_shares, _SHARE_BANDS)),
            "next": following["form"],
            "next_case": hash_strings(map(_kind_of_start, self._following)),
            "next_band": keys_of(np.digitize(self._following_shares, _SHARE_BANDS)),
            "style": keys_of(self._is_in_lower_case),
        }

    @cached_property
    def reasons(self) -> Ints:
        return np.array(list(map(self._reason, range(len(self.places)))), np.int64)

    def _reason(self, number: int) -> Reason:
        (stem, stop, closers), following = self._endings[number], self._following[number]
        if following.startswith(_CONTINUING):
            return Reason.GOES_ON
        if following[:1].islower():
            is_end = (
                self._is_in_lower_case[number] and not closers and _is_end(self.language, stem, stop, "Xx")
            )
            if is_end and not _DOTTED.fullmatch(stem):
                return Reason.ALL_IN_LOWER_CASE
            return Reason.BEFORE_LOWER_CASE if stop == "." and not closers else Reason.GOES_ON
        is_name = following[:1].isupper() and (
            self._following_shares[number] < _FREQUENT or following[-1] == "."
        )
        is_quoted = stop[-1] in "?!" and closers.endswith(tuple(_QUOTES))
        if is_quoted and (is_name or following == "I") and self._says_who_spoke(number):
            return Reason.ATTRIBUTION
        is_ordinary = self._stem_shares[number] >= _FREQUENT and stem.islower()
        is_initial = (len(stem) == 1 and stem.isupper()) or _DOTTED.fullmatch(stem) is not None
        if is_initial and stop == "." and self._is_inflected_word(number):
            return Reason.BEFORE_WORD
        if not _is_end(self.language, stem, stop, following):
            return (
                self._reason_after_listed(number)
                if stem.islower() and following[0].isupper()
                else Reason.LISTED
            )
        if stop != "." or closers:
            return Reason.USUAL
        is_short = stem.isalpha() and len(stem) <= _LONGEST_ABBREVIATION
        looks_clipped = is_short and (stem.islower() or _CLIPPED.fullmatch(stem) is not None)
        if following[:1].isdigit() and is_short and not is_ordinary:
            return Reason.GOES_ON if looks_clipped and not self._is_word(stem) else Reason.BEFORE_NUMBER
        if is_name and is_initial and stem != "I":
            return Reason.INITIAL
        return Reason.UNLISTED if is_name and looks_clipped and not self._is_word(stem) else Reason.USUAL

    def _reason_after_listed(self, number: int) -> Reason:
        """For a listed abbreviation in lower case, before a capital."""
        stem, place = self._endings[number][0], self.places[number]
        # The lists have *no.* and *ill.*, which are mostly words.
        is_word = self.language == "en" and len(stem) > 2 and stem.isalpha() and self._is_word(stem)
        is_next_a_word = self._lemma_of_following(number).islower()
        if (is_word and is_next_a_word) or (self._stem_shares[number] >= _VERY_FREQUENT and len(stem) > 1):
            return Reason.ORDINARY_WORD
        # A unit comes after its number, so no name belongs to it. Early in a sentence, one may still follow.
        earlier = range(max(place - _SHORTEST_BEFORE_UNIT, 0), place)
        is_late_unit = (
            not self.opens_paragraph[earlier.start : place + 1].any()
            and self.runs[place - 1][-1].isdigit()
            and not any(self.runs[at].endswith(_STOPS) for at in earlier)
        )
        is_function_word = (
            self._following_shares[number] >= _FREQUENT
            and len(self._following[number]) <= _LONGEST_FUNCTION_WORD
        )
        return Reason.BEFORE_WORD if is_next_a_word and (is_late_unit or is_function_word) else Reason.LISTED

    def _is_inflected_word(self, number: int) -> bool:
        """As the next is in *vitamin D. Results vary*. Many a name is a word, but few inflect."""
        lemma, following = self._lemma_of_following(number), self._following[number]
        return (
            lemma.islower()
            and lemma != following.lower()
            and self._following_shares[number] >= _SHARE_BANDS[0]
        )

    def _lemma_of_following(self, number: int) -> str:
        """If it has one capital. The dictionary gives a name's with its capital."""
        following = self._following[number]
        return entries_of([following.lower()], self.dictionary)[0][0] if following.istitle() else ""

    def _is_word(self, stem: str) -> bool:
        if self.known.count(f"{stem}.") > self.known.count(stem):
            return False
        # With nothing to look in, nothing says that it is not.
        return not self.dictionary or self.known.count(stem) > 1 or is_in_dictionary(stem, self.dictionary)

    def _says_who_spoke(self, number: int) -> bool:
        """Whether a name comes next with a verb of speech, or with only one word more."""
        first = self.openers[number]
        if self.runs[first][0] in _OPENERS:
            return False
        for place in range(first + 1, first + _LONGEST_NAME + 1):
            if self._is_beyond[place]:
                break
            run = self.runs[place]
            if run[0].islower():
                return run.endswith((".", ",", ";", ":")) or _SPEECH.fullmatch(run) is not None
        return False

    @cached_property
    def _endings(self) -> list[tuple[str, str, str]]:
        """Each run as the word before its stops, those, and the marks after them."""
        endings = []
        for run in self._runs_at(self.places):
            core = run.rstrip(_CLOSERS)
            stem = core.rstrip("".join(_STOPS))
            endings.append((stem[-_LONGEST_SHOWN:].lstrip(_OPENERS), core[len(stem) :], run[len(core) :]))
        return endings

    @cached_property
    def _following(self) -> list[str]:
        """The first word after each stop, past a mark that stands alone."""
        return [
            _word_of(first.lstrip(_OPENERS) or second.lstrip(_OPENERS))
            for first, second in zip(self._runs_after(0), self._runs_after(1), strict=True)
        ]

    @cached_property
    def _is_in_lower_case(self) -> Bools:
        """Whether the paragraph starts so. Chat and transcripts may never have a capital."""
        firsts = np.flatnonzero(self.opens_paragraph)
        own = self.runs.select(firsts[np.searchsorted(firsts, self.places, "right") - 1])
        return own.map(lambda run: run[0].islower() and not run.endswith((")", ".")), np.bool_)

    @cached_property
    def _stem_shares(self) -> list[float]:
        return self._shares([stem for stem, _, _ in self._endings])

    @cached_property
    def _following_shares(self) -> list[float]:
        return self._shares(self._following)

    def _shares(self, words: list[str]) -> list[float]:
        """A word that is seen once is like one that is not."""
        return ((self.known.counts_of(words) - 1).clip(min=0) / max(self.known.total, 1)).tolist()

    @cached_property
    def _is_beyond(self) -> Bools:
        """Which places are in another paragraph than the run before, or past the end."""
        return np.append(self.opens_paragraph, [True, True])

    def _after_closer(self, places: Ints) -> Ints:
        following = self.runs.select(np.minimum(places + 1, len(self.runs.ids) - 1))
        return (
            places + 1 + (following.map(_LONE_CLOSERS.__contains__, np.bool_) & ~self._is_beyond[places + 1])
        )

    def _runs_after(self, skipped: int) -> list[str]:
        return self._runs_at(self.openers + skipped, self._is_beyond[self.openers + skipped])

    def _runs_at(self, places: Ints, is_absent: Bools | bool = False) -> list[str]:
        ids = np.where(is_absent, -1, self.runs.ids.take(places, mode="clip"))
        return Column(ids, [*self.runs.values, ""]).strings()


def _is_end(language: str | None, stem: str, stop: str, following: str) -> bool:
    """By sentencex. The first word keeps a number from being that of an item in a list."""
    text = f"a {stem}{stop[-3:].replace('…', '...')} {following}"
    return not following or len(list(sentencex.segment(language or "en", text))) > 1


def _word_of(run: str) -> str:
    """*It* of *It's*, and *Yes* of *Yes,*."""
    word = run if run.isalpha() else re.split(r"(?<=.)[-,;:!?'’”\"]", run, maxsplit=1)[0]
    return word[:_LONGEST_SHOWN]


def _kind_of_start(word: str) -> str:
    first = word[:1]
    return (
        "X"
        if first.isupper()
        else "x"
        if first.islower()
        else "9"
        if first.isdigit()
        else str(first.isalpha())
    )
