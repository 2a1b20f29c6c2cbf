"""What the look of a word says. Stored models depend on all of it."""

import unicodedata
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.folding import composed, fold_all
from mwe_models.features.hashing import EMPTY, GOLDEN, hash_parts
from mwe_models.jit import Ints, Keys, kernel
from mwe_models.text.softmax import keys_of

LOWER, TITLE, UPPER, CASELESS, CASES = range(5)

_PLAIN_MARKS = str.maketrans("’‘ʼ´`“”„«»‐‑", "'''''" + '"""""--')
_AFFIXES = {
    "form": slice(None),
    **{f"prefix{size}": slice(size) for size in (2, 3, 4)},
    **{f"suffix{size}": slice(-size, None) for size in (1, 2, 3, 4, 5, 6)},
}
_LONGEST_COUNTED, _LAST_OF_LATIN_1 = 10, 255
_CAPITAL, _SMALL, _LETTER, _DIGIT = map(ord, "Xxa9")
# A later one overrules an earlier.
_KINDS = [
    (np.strings.isalpha, _LETTER),
    (np.strings.isupper, _CAPITAL),
    (np.strings.islower, _SMALL),
    (np.strings.isdigit, _DIGIT),
]


def with_plain_marks(text: str) -> str:
    """With one kind of apostrophe, of quotation mark and of hyphen."""
    return text if text.isalpha() else text.translate(_PLAIN_MARKS)


class Spelling(NamedTuple):
    forms: list[str]
    # Folded, and with plain marks.
    plain: list[str]
    cases: Ints
    atoms: dict[str, Keys]

    @classmethod
    def of(cls, forms: list[str]) -> "Spelling":
        marked = [
            form if form.isascii() and form.isalpha() else with_plain_marks(composed(form)) for form in forms
        ]
        plain, lengths = fold_all(marked), np.fromiter(map(len, marked), np.int64, len(forms))
        characters = np.frombuffer("".join(marked).encode("utf-32-le"), "<U1")
        kinds = characters.view("<i4").astype(np.int64)
        for test, kind in _KINDS:
            kinds[test(characters)] = kind
        # A vowel sign or a combining accent is like a letter of a script with no case.
        others = np.unique(characters[kinds > _LAST_OF_LATIN_1]).tolist()
        kinds[np.isin(characters, [each for each in others if unicodedata.category(each)[0] == "M"])] = (
            _LETTER
        )
        shapes, cases = _shapes_and_cases(kinds, offsets_of(lengths))
        atoms = dict(zip(_AFFIXES, hash_parts(plain, *_AFFIXES.values()), strict=True))
        atoms |= {
            "shape": shapes,
            "case": keys_of(cases),
            "length": keys_of(np.minimum(lengths, _LONGEST_COUNTED)),
        }
        return cls(forms, plain, cases, atoms)

    def followed_by(self, forms: list[str]) -> "Spelling":
        if not forms:
            return self
        more = Spelling.of(forms)
        atoms = {name: np.append(keys, more.atoms[name]) for name, keys in self.atoms.items()}
        return Spelling(self.forms + forms, self.plain + more.plain, np.append(self.cases, more.cases), atoms)

    def select(self, places: Ints) -> "Spelling":
        forms, plain = (Column(places, each).strings() for each in (self.forms, self.plain))
        return Spelling(
            forms, plain, self.cases[places], {name: keys[places] for name, keys in self.atoms.items()}
        )


@kernel
def _shapes_and_cases(kinds: Ints, starts: Ints) -> tuple[Keys, Ints]:
    """A shape is the kinds of a word's characters, less repeats: that of *McCoy-2* is XxXx-9."""
    shapes, cases = np.full(len(starts) - 1, EMPTY), np.empty(len(starts) - 1, np.int64)
    for word in range(len(shapes)):
        previous, capitals, smalls = -1, 0, 0
        for at in range(starts[word], starts[word + 1]):
            if kinds[at] != previous:
                mixed = (shapes[word] ^ np.uint64(kinds[at])) * GOLDEN
                shapes[word] = mixed ^ (mixed >> np.uint64(32))
            previous = kinds[at]
            capitals, smalls = capitals + (previous == _CAPITAL), smalls + (previous == _SMALL)
        if not capitals:
            cases[word] = LOWER if smalls else CASELESS
        else:
            cases[word] = TITLE if smalls or capitals == 1 else UPPER
    return shapes, cases
