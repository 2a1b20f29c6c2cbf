"""Positional tagsets, in Concraft's file format: a tag is a part of speech and values, joined by colons."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

from mwe_common.errors import InputError, quote

# What an analyser gives a word that it does not know. No tagset declares it.
UNKNOWN = "ign"

_DEFINITION = re.compile(r"([\w.]+)\s*=((?:\s*(?:[\w.]++|\[[\w.]+\]))*)", re.ASCII)


class Tag(NamedTuple):
    pos: str
    values: dict[str, str]


@dataclass(frozen=True)
class Tagset:
    attributes: dict[str, list[str]]
    # Each part of speech's attributes in order, optional ones in brackets.
    rules: dict[str, list[str]]

    @classmethod
    def parse(cls, text: str) -> Self:
        tagset, section = cls({}, {}), None
        for number, whole in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            line = whole.partition("#")[0].strip()
            if line in ("[ATTR]", "[RULE]"):
                section = tagset.attributes if line == "[ATTR]" else tagset.rules
            elif line:
                match = _DEFINITION.fullmatch(line)
                if section is None or not match:
                    raise InputError(
                        f"found {quote(line)}; expected [ATTR], [RULE] or name = values", line=number
                    )
                section[match[1]] = re.findall(r"\[?[\w.]+\]?", match[2])
                for name in section[match[1]] if section is tagset.rules else ():
                    if name.strip("[]") not in tagset.attributes:
                        raise InputError(f"{quote(name)} is not an attribute under [ATTR]", line=number)
        if not tagset.rules:
            raise InputError("the tagset has no part of speech under [RULE]")
        return tagset

    def read(self, text: str) -> Tag | None:
        """None if the tag is not in the tagset."""
        pos, *pending = text.split(":")
        values = {}
        for name in self.rules.get(pos, ()):
            if pending and pending[0] in self.attributes[name.strip("[]")]:
                values[name.strip("[]")] = pending.pop(0)
            elif not name.startswith("["):
                return None
        return Tag(pos, values) if pos in self.rules and not pending else None

    def has(self, text: str) -> bool:
        if text not in self._seen and self.read(text):
            self._seen.add(text)
        return text in self._seen

    @cached_property
    def _seen(self) -> set[str]:
        return set()

    def expand(self, text: str) -> set[str]:
        """The tags that a tag stands for, if an omitted optional attribute means any of its values."""
        tag = self.read(text)
        if tag is None:
            return {text}
        names = [name.strip("[]") for name in self.rules[tag.pos]]
        choices = [[tag.values[name]] if name in tag.values else self.attributes[name] for name in names]
        return {":".join((tag.pos, *values)) for values in product(*choices)}
