"""What can be said of each candidate from its own sentence. Stored models depend on each trait's meaning."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from mwe_models.combined.candidates import Sets
from mwe_models.corpus.folding import fold
from mwe_models.features.hashing import ABSENT, combine_two, hash_strings
from mwe_models.jit import Bools, Ints, Keys, leaf_kernel
from mwe_models.mwe.words import Words

_GAP_WORDS_READ, _NEAR_GAP = 4, 2
# By the number of words in a gap: 0, 1, 2, 3 to 4, 5 to 8, and more.
_GAP_BANDS = 0, 1, 2, 3, 3, 4, 4, 4, 4, 5

_ATTRIBUTES = "lemma", "form", "upos", "suffix", "deprel", "relation", "prefix", "class"
_LEMMA, _FORM, _UPOS, _SUFFIX, _DEPREL, _RELATION = range(6)
# After the corpus's own tag for verbs.
_TAGS = "DET", "AUX", "PUNCT", "ADP", "NOUN", "PROPN"
_VERB, _DET, _AUX, _PUNCT, _ADP, _NOUN, _PROPN = range(7)

_KEYS = {
    "entry": "The lemmas, in any order",
    "order": "The lemmas, in order",
    "forms": "In any order",
    "fixed_forms": "Of all but the verbs. An idiom's noun seldom inflects",
    "tags": "In order",
    "endings": "The verbs' suffixes",
    "gap_tags": "Of the first few words in the gaps",
    "gap_lemmas": "Of the same",
    "path": "Each word's relation to its head, if that is in the candidate, or to a head that it shares",
    "dependents": "The relations of the other words that hang under all but the verbs: *take a* long *look*",
    "category": "Once that is known",
}
# Each is a word's place, or -1.
_ROLES = {
    "first": "",
    "last": "",
    "verb": "The first verb, or else the first word",
    "other": "The last word that is not `verb`",
    "in_gap": "The last of the first few words in the gaps",
    "before": "In the sentence",
    "after": "In the sentence",
    "second_after": "In the sentence",
}
_COUNTS = {
    "sizes": "Words",
    "articles": "Words that are determiners",
    "gaps": "Words in the gaps",
    "gap": "The band of that",
    "verb_counts": "",
    "top_counts": "Words whose head is outside the candidate",
    "sources": "A bit for each lexicon that has it",
    "sureness": "The lexicons' grade",
}
_FLAGS = {
    "connected": "By heads, passing over one word at most, as from *rely* to *on*",
    "near": "Connected, or with no tree, close together",
    "is_verbal": "As far as tags tell. After a determiner a verb is a noun: *the pick up truck*",
    "has_auxiliary": "",
    "verb_in_gap": "",
    "punctuation_in_gap": "",
    "ends_before_noun": "In a preposition: *went on* foot",
    "listed": "In any lexicon",
    "in_order": "That of a lexicon's entry",
    "fits_entry": "Near, in its entry's order, and verbal with no auxiliary: not *has gone*",
}
# All are eight bytes wide, so that a template can read any as a key.
_TRAITS = np.dtype([(name, "u8" if name in _KEYS else "i8") for name in _KEYS | _ROLES | _COUNTS | _FLAGS])
_NAMES = [*_KEYS, *_ROLES, *_COUNTS, *_FLAGS]


class Surroundings(NamedTuple):
    """What traits read of every word of some sentences."""

    attributes: Annotated[Keys, "attributes words"]
    tags: Keys
    heads: Ints
    sentence_starts: Ints
    has_tree: Bools
    # The sum of the relations of each word's dependents.
    dependents: Keys

    @classmethod
    def of(cls, words: Words, verb_tag: str) -> Self:
        none, starts = np.zeros(len(words.parents), np.uint64), words.starts
        attributes = np.array([words.attributes.get(name, none) for name in _ATTRIBUTES])
        has_tree = (np.maximum.reduceat(words.parents, starts[:-1]) >= 0).repeat(starts[1:] - starts[:-1])
        dependents = np.zeros(len(none) + 1, np.uint64)
        np.add.at(dependents, words.heads, attributes[_RELATION])
        return cls(attributes, _tag_keys(verb_tag), words.heads, words.sentence_starts, has_tree, dependents)

    @property
    def is_verb(self) -> Bools:
        return self.attributes[_UPOS] == self.tags[_VERB]


class Traits:
    """A template such as `entry gap` names traits, or a role and its word's attribute: `after.lemma`."""

    def __init__(self, around: Surroundings, sets: Sets) -> None:
        self.around, self.sets = around, sets
        self._table = np.zeros(len(sets), _TRAITS)
        _describe(around, sets, self._table)

    def __getitem__(self, name: str) -> Any:
        return self._table[name]

    def __setitem__(self, name: str, values: Ints | Keys | Bools) -> None:
        self._table[name] = values

    def keys(self, templates: Sequence[str]) -> Annotated[Keys, "candidates templates"]:
        keys = np.empty((len(self.sets), len(templates)), np.uint64)
        table = self._table.view(np.int64).reshape(len(keys), len(_NAMES))
        _fill_templates(*_parsed(tuple(templates)), table, self.around.attributes, keys)
        return keys

    def add_listed(self, sources: Ints, sureness: Ints, in_order: Bools, needs_no_verb: Bools) -> None:
        self["sources"], self["sureness"], self["in_order"], self["listed"] = (
            sources,
            sureness,
            in_order,
            sources > 0,
        )
        is_plain_verb = (self["verb_counts"] < 2) & (self["has_auxiliary"] == 0)
        self["fits_entry"] = self["near"] & (self["is_verbal"] | needs_no_verb) & (in_order & is_plain_verb)

    def inside_another(self) -> Bools:
        """Whether a lexicon's candidates have its words, and more than articles besides: *give up* hope."""
        sizes, fits = self["sizes"] - self["articles"], self["fits_entry"] > 0
        longest = np.zeros(len(self.around.heads) + 1, np.int64)
        np.maximum.at(longest, self.sets[fits].ravel(), sizes[fits].repeat(self.sets.shape[1]))
        # For the places after a set's last word.
        longest[-1] = self.sets.shape[1]
        return np.minimum.reduce(longest[self.sets.T]) > sizes


@cache
def _tag_keys(verb_tag: str) -> Keys:
    return hash_strings(map(fold, [verb_tag, *_TAGS]))


@cache
def _parsed(templates: tuple[str, ...]) -> tuple[Keys, Annotated[Ints, "parts 3"]]:
    """Each one's seed; and for each part its template, its trait, and its attribute or -1."""
    parts = []
    for number, template in enumerate(templates):
        for trait, _, attribute in (name.partition(".") for name in template.split()):
            if trait not in (_ROLES if attribute else _NAMES):
                raise ValueError(f"there is no trait {trait!r}")
            parts.append([number, _NAMES.index(trait), _ATTRIBUTES.index(attribute) if attribute else -1])
    return hash_strings(templates), np.array(parts, np.int64).reshape(-1, 3)


@leaf_kernel
def _fill_templates(seeds: Keys, parts: Ints, table: Ints, attributes: Keys, keys: Keys) -> None:
    for row in range(len(keys)):
        for template in range(len(seeds)):
            keys[row, template] = seeds[template]
        for part in range(len(parts)):
            owner, value, attribute = (
                np.uint64(parts[part, 0]),
                table[row, np.uint64(parts[part, 1])],
                parts[part, 2],
            )
            key = (
                np.uint64(value) if attribute < 0 else attributes[attribute, value] if value >= 0 else ABSENT
            )
            keys[row, owner] = combine_two(keys[row, owner], key)


@leaf_kernel
def _describe(around: Surroundings, sets: Sets, table: Any) -> None:
    for row in range(len(sets)):
        size = 1
        while size < sets.shape[1] and sets[row, size] >= 0:
            size += 1
        members, traits = sets[row, :size], table[row]
        _describe_words(around.attributes, around.tags, members, traits)
        _describe_gaps(around.attributes, around.tags, members, traits)
        _describe_tree(around, members, traits)
        _describe_context(around, traits)


@leaf_kernel
def _describe_words(attributes: Keys, tags: Keys, members: Ints, traits: Any) -> None:
    traits.sizes, traits.first, traits.last, traits.verb = len(members), members[0], members[-1], members[0]
    traits.order = traits.tags = traits.endings = 1
    for word in members:
        lemma, form, tag = attributes[_LEMMA, word], attributes[_FORM, word], attributes[_UPOS, word]
        # A sum of keys is the same in any order.
        traits.entry += combine_two(lemma, lemma)
        traits.forms += combine_two(form, form)
        traits.order, traits.tags = combine_two(traits.order, lemma), combine_two(traits.tags, tag)
        traits.articles += tag == tags[_DET]
        traits.has_auxiliary |= tag == tags[_AUX]
        if tag == tags[_VERB]:
            traits.endings = combine_two(traits.endings, attributes[_SUFFIX, word])
            traits.verb = traits.verb if traits.verb_counts else word
            traits.verb_counts += 1
        else:
            traits.fixed_forms += combine_two(form, form)
    traits.other = traits.last if traits.last != traits.verb else members[-2] if len(members) > 1 else -1


@leaf_kernel
def _describe_gaps(attributes: Keys, tags: Keys, members: Ints, traits: Any) -> None:
    traits.gap_tags, traits.gap_lemmas, traits.in_gap = 1, 1, -1
    for place in range(1, len(members)):
        for word in range(members[place - 1] + 1, members[place]):
            tag = attributes[_UPOS, word]
            traits.gaps += 1
            traits.verb_in_gap |= tag == tags[_VERB]
            traits.punctuation_in_gap |= tag == tags[_PUNCT]
            if traits.gaps <= _GAP_WORDS_READ:
                traits.gap_tags, traits.in_gap = combine_two(traits.gap_tags, tag), word
                traits.gap_lemmas = combine_two(traits.gap_lemmas, attributes[_LEMMA, word])
    traits.gap = _GAP_BANDS[min(traits.gaps, len(_GAP_BANDS) - 1)]


@leaf_kernel
def _describe_tree(around: Surroundings, members: Ints, traits: Any) -> None:
    attributes, heads, verb_tag = around.attributes, around.heads, around.tags[_VERB]
    loose_tops = 0
    for word in members:
        head, key = heads[word], attributes[_UPOS, word]
        grandparent = heads[head] if head >= 0 else -1
        under_member = under_grandparent = shares_head = False
        for other in members:
            under_member |= other == head
            under_grandparent |= other == grandparent
            shares_head |= other != word and heads[other] == head
        traits.top_counts += not under_member
        loose_tops += not (under_member or under_grandparent)
        if key != verb_tag:
            traits.dependents += around.dependents[word]
        if under_member and attributes[_UPOS, head] != verb_tag:
            traits.dependents -= attributes[_RELATION, word]
        if link := 1 if under_member else 2 if under_grandparent else 3 if shares_head else 0:
            key = combine_two(combine_two(attributes[_DEPREL, word], key), np.uint64(link))
        traits.path += combine_two(key, key)
    traits.connected = loose_tops == 1
    traits.near = traits.connected if around.has_tree[traits.first] else traits.gaps <= _NEAR_GAP


@leaf_kernel
def _describe_context(around: Surroundings, traits: Any) -> None:
    starts, tags, upos = around.sentence_starts, around.tags, around.attributes[_UPOS]
    traits.before = beside(starts, traits.first, traits.first - 1)
    traits.after = beside(starts, traits.last, traits.last + 1)
    traits.second_after = beside(starts, traits.last, traits.last + 2)
    follows_article = traits.verb > starts[traits.verb] and upos[traits.verb - 1] == tags[_DET]
    traits.is_verbal = (traits.verb_counts > 0 and not follows_article) or upos[traits.first] == ABSENT
    before_noun = traits.after >= 0 and (
        upos[traits.after] == tags[_NOUN] or upos[traits.after] == tags[_PROPN]
    )
    traits.ends_before_noun = before_noun and upos[traits.last] == tags[_ADP]


@leaf_kernel
def beside(sentence_starts: Ints, word: int, other: int) -> int:
    """The other word, or -1 if it is outside the word's sentence."""
    return (
        other if 0 <= other < len(sentence_starts) and sentence_starts[other] == sentence_starts[word] else -1
    )
