"""A corpus's own tagset, inferred from its tags; and which of its tags each of Morfeusz's may be."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

from mwe_common.errors import InputError, quote
from mwe_models.corpus.tagset import Tag, Tagset
from mwe_models.polish.morfeusz import TagMap

# One value may stand for another if training has that this often, and for this share of the other's uses.
_FEWEST_USES, _LEAST_SHARE = 2, 0.02
_ENOUGH_USES = 12


def infer_tagset(tags: Collection[str], usual: Tagset) -> Tagset:
    """Two values are of one attribute if two tags differ in them alone. `usual` lends its names."""
    names = {value: name for name, values in usual.attributes.items() for value in values}
    split = sorted(tag.split(":") for tag in tags)
    rivals = defaultdict(set)
    for parts in split:
        for at in range(1, len(parts)):
            rivals[*parts[:at], "", *parts[at + 1 :]].add(parts[at])
    groups = sorted(map(sorted, rivals.values()), key=len, reverse=True)
    for value in sorted({value for parts in split for value in parts[1:]}):
        if value not in names:
            related = _related(value, groups, names)
            known = [names[each] for each in related if each in names]
            names |= {each: known[0] if known else related[0] for each in related if each not in names}

    tagset = Tagset({}, {})
    by_pos = defaultdict(list)
    for pos, *values in split:
        by_pos[pos].append([names[value] for value in values])
        for value in values:
            if value not in tagset.attributes.setdefault(names[value], []):
                tagset.attributes[names[value]].append(value)
    for pos, sequences in by_pos.items():
        order: TopologicalSorter[str] = TopologicalSorter({name: () for each in sequences for name in each})
        for first, second in (pair for each in sequences for pair in pairwise(each)):
            order.add(second, first)
        try:
            tagset.rules[pos] = [
                name if all(name in each for each in sequences) else f"[{name}]"
                for name in order.static_order()
            ]
        except CycleError:
            message = f"the values of {quote(pos)} come in no one order, so no tagset fits; give --tagset"
            raise InputError(message) from None
    return tagset


def _related(value: str, groups: list[list[str]], names: Mapping[str, str]) -> list[str]:
    """It and its rivals, and theirs, short of those that have a name."""
    found = [value]
    for each in found:
        if each not in names:
            found += dict.fromkeys(
                other for group in groups if each in group for other in group if other not in found
            )
    return found


def learn_tag_map(words: Iterable[tuple[str, Collection[str]]], usual: Tagset, own: Tagset) -> TagMap:
    """From each word's gold tag, with the tags that Morfeusz gives its lemma."""
    uses: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for text, offered in words:
        if gold := own.read(text):
            fitting = [tag for each in offered if (tag := usual.read(each)) and _fits(tag, gold, own)]
            for tag in [tag for tag in fitting if tag.pos == gold.pos] or fitting:
                uses[tag.pos,][gold.pos] += 1
                for name in _names(own, gold.pos):
                    for key in _circumstances(tag, gold.pos, name):
                        uses[key][gold.values.get(name, "")] += 1

    def likely(*keys: tuple[str, ...]) -> list[str]:
        """By the first circumstance that training has had enough of."""
        counts = next((uses[key] for key in keys if uses[key].total() >= _ENOUGH_USES), uses[keys[-1]])
        least = max(min(_FEWEST_USES, counts.total()), _LEAST_SHARE * counts.total())
        return sorted(each for each, count in counts.items() if count >= least)

    tag_map = {}
    for text, tag in _all_tags(usual):
        found = []
        for pos in likely((tag.pos,)) or [tag.pos] * (tag.pos in own.rules):
            choices = (
                likely(*_circumstances(tag, pos, name)) or [tag.values.get(name, "")]
                for name in _names(own, pos)
            )
            found += [":".join(filter(None, (pos, *values))) for values in product(*choices)]
        if (found := list(filter(own.has, found))) != [text]:
            tag_map[text] = found
    return tag_map


def _fits(tag: Tag, gold: Tag, own: Tagset) -> bool:
    """Whether they agree in each value that both tagsets have."""
    return all(
        gold.values.get(name, value) == value or value not in own.attributes[name]
        for name, value in tag.values.items()
    ) and (tag.pos == gold.pos or bool(tag.values) == bool(gold.values))


def _circumstances(tag: Tag, pos: str, name: str) -> list[tuple[str, ...]]:
    """In which a value is counted, the narrowest first."""
    value = tag.values.get(name, "")
    first_two = list(tag.values.values())[:2]
    return [(name, value, tag.pos, pos, *first_two), (name, value, pos), (name, value or pos)]


def _names(tagset: Tagset, pos: str) -> list[str]:
    return [name.strip("[]") for name in tagset.rules[pos]]


def _all_tags(tagset: Tagset) -> Iterator[tuple[str, Tag]]:
    for pos, names in tagset.rules.items():
        choices = [tagset.attributes[name.strip("[]")] + [""] * name.startswith("[") for name in names]
        for values in product(*choices):
            if tag := tagset.read(text := ":".join(filter(None, (pos, *values)))):
                yield text, tag
