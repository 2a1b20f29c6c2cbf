"""What the categories of PARSEME's editions mean, each in a line with an example."""

_VERBAL = {
    "VID": "Verbal idiom: its meaning is not that of its words (spill the beans)",
    "LVC.full": "Light verb construction: the noun has the meaning, and the verb adds little (take a walk)",
    "LVC.cause": "Causative light verb construction: the subject brings the noun about (give a headache)",
    "LVC": "Light verb construction: the noun has the meaning (take a walk)",
    "VPC.full": "Verb and particle, where the particle wholly changes the verb's meaning (give up)",
    "VPC.semi": "Verb and particle, where the verb keeps its meaning and the particle adds to it (eat up)",
    "VPC": "Verb and particle, with a meaning of their own (give up)",
    "IRV": "Inherently reflexive verb: without the pronoun it means something else or nothing (help oneself)",
    "IAV": "Inherently adpositional verb: it needs its preposition (come across)",
    "MVC": "Multi-verb construction: two verbs that act as one (make do)",
    "LS.ICV": "Italian inherently clitic verb: the clitic changes its meaning (prenderle, 'to be beaten')",
    "OTH": "Other verbal MWE, such as one with no single head verb (drink and drive)",
}
MEANINGS = _VERBAL | {
    # Other editions' names.
    "ID": _VERBAL["VID"],
    "IReflV": _VERBAL["IRV"],
    "IVPC.full": _VERBAL["VPC.full"],
    "IVPC.semi": _VERBAL["VPC.semi"],
    "NID": "Nominal idiom (red tape)",
    "PronID": "Pronominal idiom (each other)",
    "AdjID": "Adjectival idiom (up to date)",
    "AdvID": "Adverbial idiom (by and large)",
    "DetID": "Idiom that acts as a determiner (a few)",
    "AdpID": "Idiom that acts as a preposition (in spite of)",
    "ConjID": "Idiom that acts as a conjunction (as soon as)",
    "IntjID": "Idiom that acts as an interjection (good grief)",
}
_DERIVED = {
    "NV": "Noun made from a verbal MWE of the category {} (a give-away, decision-making)",
    "AV": "Adjective or adverb made from a verbal MWE of the category {} (heart-breaking)",
}


def meaning_of(category: str) -> str | None:
    """None for a corpus's own."""
    kind, _, verbal = category.partition(".")
    if kind in _DERIVED and verbal in MEANINGS:
        return _DERIVED[kind].format(verbal)
    return MEANINGS.get(category)


def meanings_of(categories: list[str]) -> dict[str, str]:
    return {category: meaning for category in categories if (meaning := meaning_of(category))}


def is_verbless(category: str) -> bool:
    """Of PARSEME 2.0's: nominal, modifying and functional MWEs."""
    return category.startswith(("NV", "AV")) or (category.endswith("ID") and category not in ("VID", "ID"))
