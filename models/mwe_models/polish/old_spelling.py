"""From the spelling of the 17th and 18th centuries to today's."""

from collections.abc import Iterator, Sequence

# Old letters and new ones. ^ and $ are the ends of the word.
Rule = tuple[str, str]

_RULES = """
    á>a é>e ſ>s å>a à>a è>e ò>o ı>i ći>ci śi>si źi>zi ńi>ni x>ks ph>f th>t qu>kw v>w ^v>u
    emi$>ymi$ iemi$>imi$ em$>ym$ iem$>im$ ym$>em$ im$>em$ iej$>ii$ jej$>ji$ ej$>y$ ech$>ach$ szy$>łszy$
    ^y$>^i$ ^y>^i ey>ej ay>aj oy>oj uy>uj yi>ji ^i>^j ai>aj oi>oj ei>ej ui>uj
    yi>yj yj>j ij>i ya>ja ye>je yą>ją yę>ję
    cy>cj sy>sj zy>zj ry>ri o>ó ó>o u>ó ó>u ss>s ll>l ff>f mm>m nn>n tt>t pp>p kk>k rr>r dz>c
    cz>dz sz>s ś>s s>ś z>s s>z ź>z
    z>ż ż>z l>ł ł>l n>ń ń>n e>ę ę>e ę>ą ą>ę ir>ier yr>er ^nay>^naj ^na>^naj wszyt>wszyst barz>bardz jach>jech
"""
RULES: list[Rule] = [(old, new) for old, _, new in (each.partition(">") for each in _RULES.split())]
# These letters are in no word of today, so all are replaced before any other rule is tried.
_OLD_LETTERS = "áéſåàèòı"
_MOST_STEPS, _MOST_SPELLINGS, _LONGEST = 2, 150, 24


def modern_spellings(word: str, rules: Sequence[Rule]) -> Iterator[list[str]]:
    """Those that no rule, one and two rules give."""
    if len(word) > _LONGEST or not rules:
        return
    text = f"^{word.lower()}$"
    for old, new in rules:
        if old in _OLD_LETTERS:
            text = text.replace(old, new)
    seen, texts = {text}, [text]
    for _ in range(_MOST_STEPS + 1):
        yield [each[1:-1].title() if word[0].isupper() else each[1:-1] for each in texts]
        found = (other for each in texts for rule in rules for other in _applied(each, *rule))
        texts = [each for each in dict.fromkeys(found) if each not in seen][:_MOST_SPELLINGS]
        seen.update(texts)


def _applied(text: str, old: str, new: str) -> Iterator[str]:
    """At its first place, at its last, and at all."""
    if old in text:
        start, _, end = text.rpartition(old)
        yield from (text.replace(old, new, 1), start + new + end, text.replace(old, new))
