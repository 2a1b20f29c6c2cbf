"""What the features see of an edge, and of the edges around it.

At a fork, "the previous word" is the shortest edge that ends where this one starts, and likewise the next.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Self

import numpy as np

from mwe_models.corpus.folding import composed, fold_all, is_mark
from mwe_models.corpus.lattice import SPACING_UNKNOWN, Lattice
from mwe_models.features.hashing import ABSENT, hash_parts, hash_strings
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.polish import parts

# What is seen where there is no edge. That is an observation too.
_NOTHING = np.uint64(0x5EED)
_AFFIXES = {"form": slice(None), "prefix2": slice(2), **{f"suffix{n}": slice(-n, None) for n in (1, 2, 3, 4)}}
_REPEAT = re.compile(r"(.)\1+")
_SHAPES = {"Lu": "X", "Ll": "x", "Lo": "x", "Lt": "X", "Lm": "x", "Nd": "9", "Mn": "", "Cf": ""}

# A role is the nearest edge of one class, in one direction, within some steps and short of any barrier.
_SEARCHES: dict[str, tuple[str, str, int, tuple[str, ...]]] = {
    "preposition": ("preposition", "-1", 6, ("verb", "mark")),
    "verb": ("verb", "-1", 12, ("stop",)),
    "next_verb": ("verb", "+1", 8, ("mark",)),
    "noun": ("noun", "-1", 8, ("stop",)),
    "next_noun": ("noun", "+1", 5, ("verb", "mark", "preposition")),
    "subject": ("subject", "-1", 20, ()),
}


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return self.setdefault(
            code, _SHAPES.get(unicodedata.category(chr(code)), chr(code) if code < 128 else "?")
        )


_shapes = _Shapes()


def shape_of(form: str) -> str:
    """`Xx` for *Kraków*, `X-x` for *PRL-u*, `9,9` for *12,5*."""
    if form.isalpha() and form.islower():
        return "x"
    if (whole := composed(form)) != form:
        return shape_of(whole)
    return (
        "Xx"
        if form.isalpha() and len(form) > 1 and form.istitle()
        else _REPEAT.sub(r"\1\1", form.translate(_shapes))[:8]
    )


class EdgeContext:
    """Finds atoms such as `suffix2`, `+1.form` or `verb.lemma` for every edge at once."""

    def __init__(
        self, attributes: dict[str, Keys], before: Ints, after: Ints, classes: Mapping[str, Bools]
    ) -> None:
        self.attributes, self._classes = attributes, classes
        self._places = {"": np.arange(len(before)), "-1": before, "+1": after}

    @classmethod
    def of(cls, lattice: Lattice, row_parts: Keys) -> Self:
        """With what the lattice says by itself."""
        ids, forms = lattice.form.ids, fold_all(lattice.form.values)
        unknown, firsts = lattice.unknown, lattice.row_starts[:-1]

        def set_of(part: int) -> Keys:
            # Four bits for each value, so that the union of a set's members seldom equals another set's.
            by_tag = np.zeros(len(lattice.tag.values), np.uint64)
            by_tag[lattice.tag.ids] = row_parts[:, part]
            mixed = by_tag * np.uint64(0x9E3779B97F4A7C15)
            bits = np.bitwise_or.reduce(
                [np.uint64(1) << (mixed >> np.uint64(shift) & np.uint64(63)) for shift in (58, 52, 46, 40)]
            )[lattice.tag.ids]
            return np.where(unknown, _NOTHING + np.uint64(1), np.bitwise_or.reduceat(bits, firsts))

        rows, tag_starts = lattice.rows_by_tag
        tags = rows[tag_starts[:-1]]
        tag_class = np.add.reduceat(row_parts[tags, parts.TAG], np.searchsorted(tag_starts, firsts))
        attributes = {
            **{
                name: keys[ids]
                for name, keys in zip(_AFFIXES, hash_parts(forms, *_AFFIXES.values()), strict=True)
            },
            "shape": hash_strings(map(shape_of, lattice.form.values))[ids],
            "class": np.where(unknown, _NOTHING + np.uint64(1), tag_class),
            "cases": set_of(parts.CASE),
            "spacing": np.where(lattice.spacing == SPACING_UNKNOWN, 0, lattice.spacing).astype(np.uint64),
            "exists": np.ones(lattice.edge_count, np.uint64),
        }
        lengths = np.fromiter(map(len, forms), np.int64)[ids]
        shortest_last = np.argsort(lengths, kind="stable")[::-1]
        into, out_of = np.full((2, lattice.node_count), -1)
        into[lattice.heads[shortest_last]] = out_of[lattice.tails[shortest_last]] = shortest_last
        classes = {
            "mark": lattice.form.map(is_mark, np.bool_),
            "stop": lattice.form.map(".?!;:".__contains__, np.bool_),
        }
        return cls(attributes, into[lattice.tails], out_of[lattice.heads], classes).with_unknown(unknown)

    def with_unknown(self, unknown: Bools) -> Self:
        """As if the analyser did not know these edges."""
        attributes = self.attributes | {
            "known": np.uint64(2) - unknown,
            "unknown": unknown.astype(np.uint64),
            "known_form": np.where(unknown, ABSENT, self.attributes["form"]),
            "class": np.where(unknown, _NOTHING + np.uint64(1), self.attributes["class"]),
        }
        return type(self)(attributes, self._places["-1"], self._places["+1"], self._classes)

    def with_readings(self, reading_parts: Keys, word_classes: Mapping[str, Sequence[str]]) -> Self:
        """With a reading for each edge: the guesser's likeliest, or the one chosen."""
        names = {
            "tag": parts.TAG,
            "pos": parts.POS,
            "t0": parts.T0,
            "t1": parts.T1,
            "lemma": parts.LEMMA,
            "kind": parts.KIND,
        }
        attributes = self.attributes | {
            name: np.maximum(reading_parts[:, part], 1) for name, part in names.items()
        }
        classes = dict(self._classes)
        for name, members in word_classes.items():
            # A member is a part of speech, or one with its first tier.
            keys = hash_strings(members)
            classes[name] = np.isin(attributes["pos"], keys) | np.isin(attributes["t0"], keys)
        return type(self)(attributes, self._places["-1"], self._places["+1"], classes)

    def along(self, path: Ints, graphs: Ints) -> Self:
        """Of the edges of one path alone. `graphs` says which graph each is in."""
        here, joined = np.arange(len(path)), graphs[1:] == graphs[:-1]
        return type(self)(
            {name: keys[path] for name, keys in self.attributes.items()},
            np.where(np.append(False, joined), here - 1, -1),
            np.where(np.append(joined, False), here + 1, -1),
            {name: members[path] for name, members in self._classes.items()},
        )

    def atoms(self, names: Sequence[str], edges: Ints | None = None) -> Keys:
        """Of those edges, or of all."""
        here = self._places[""] if edges is None else edges
        atoms = np.empty((len(names), len(here)), np.uint64)
        place_of = cache(lambda role: self.place(role)[here])
        # The last place is what -1 reads.
        values_of = cache(lambda attribute: np.append(self.attributes[attribute], _NOTHING))
        for row, name in zip(atoms, names, strict=True):
            role, _, attribute = name.rpartition(".")
            place = place_of(role)
            if attribute == "distance":
                row[:] = np.where(place < 0, _NOTHING, np.minimum(np.abs(place - here), 5).astype(np.uint64))
            else:
                values_of(attribute).take(place, out=row, mode="wrap")
        return atoms

    def place(self, role: str) -> Ints:
        """The edge that has this role for each edge, or -1. `verb.-1` is the edge before the verb."""
        if role not in self._places:
            first, _, rest = role.partition(".")
            if rest:
                self._places[role] = np.append(self.place(rest), -1)[self.place(first)]
            elif role in _SEARCHES:
                self._places[role] = self._search(*_SEARCHES[role])
            else:
                self._places[role] = self.place(f"{role[0]}{abs(int(role)) - 1}.{role[0]}1")
        return self._places[role]

    def _search(self, wanted: str, direction: str, reach: int, barriers: tuple[str, ...]) -> Ints:
        # The last place of each array is what -1 reads.
        found = np.append(self._classes[wanted], True)
        step = np.append(self._places[direction], -1)
        blocked = np.append(
            np.any([self._classes[name] for name in barriers] or [~found[:-1] & False], axis=0), False
        )
        onward = np.where(found, np.arange(len(found)), np.where(blocked, -1, step))
        onward[-1] = -1
        place = step[:-1]
        for _ in range(reach - 1):
            place = onward[place]
        return np.where(found[place], place, -1)
