"""Morfeusz's tags as the UPOS and FEATS of Universal Dependencies, after the Polish PDB treebank.

Those of the KorBa corpus of Baroque Polish are known too. Any other part of speech is X.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from mwe_models.corpus.batch import Column
from mwe_models.jit import Ints


def _table(text: str) -> dict[str, str]:
    """From lines of "value: key key …"."""
    lines = (line.strip().split(": ") for line in text.strip().split("\n"))
    return {key.replace("_", " "): value for value, keys in lines for key in keys.split()}


_UPOS = _table("""
    NOUN: subst depr ger brev
    ADJ: adj adja adjc adjp pact ppas pacta romandig adjb adjnum pactb ppasb ppraet
    VERB: fin praet inf impt imps bedzie pcon pant pred winien
    AUX: aglt agltaor fut plusq
    PRON: ppron12 ppron3 siebie
    NUM: num numcomp numcol dig
    ADV: adv advnum
    ADP: prep
    CCONJ: conj
    SCONJ: comp
    PART: part qub
    INTJ: interj
    PUNCT: interp
    SYM: sym
""")
_POS_FEATURES = _table("""
    Mood=Ind|Tense=Pres|VerbForm=Fin|Voice=Act: fin
    Mood=Ind|Tense=Past|VerbForm=Fin|Voice=Act: praet plusq
    Mood=Ind|Tense=Fut|VerbForm=Fin: bedzie fut
    Mood=Imp|VerbForm=Fin|Voice=Act: impt
    Mood=Ind|Person=0|Tense=Past|VerbForm=Fin|Voice=Act: imps
    VerbForm=Inf|Voice=Act: inf
    Tense=Pres|VerbForm=Conv|Voice=Act: pcon
    Tense=Past|VerbForm=Conv|Voice=Act: pant
    VerbForm=Part|Voice=Act: pact pactb
    VerbForm=Part|Voice=Pass: ppas ppasb ppraet
    VerbForm=Vnoun: ger
    Mood=Ind|Tense=Pres|VerbForm=Fin|VerbType=Mod|Voice=Act: winien
    Mood=Ind|Tense=Pres|VerbForm=Fin|VerbType=Quasi: pred
    PronType=Prs: ppron12 ppron3
    PronType=Prs|Reflex=Yes: siebie
    AdpType=Prep: prep
    Abbr=Yes: brev
    Hyph=Yes: adja
    Variant=Short: adjc adjb
    Clitic=Yes: aglt agltaor
    Polite=Depr: depr
    NumType=Ord: adjnum
    PrepCase=Pre: adjp
    NumForm=Word|NumType=Card: num numcomp
    NumForm=Word|NumType=Sets: numcol
    NumForm=Digit|NumType=Card: dig
    NumForm=Roman|NumType=Ord: romandig
    Foreign=Yes: xxx
""")
_VALUE_FEATURES = _table("""
    Number=Sing: sg
    Number=Plur: pl
    Number=Ptan: pt
    Number=Dual: du
    NumType=Sets: col
    Gender=Masc: m
    Animacy=Hum|Gender=Masc: m1 manim1
    Animacy=Nhum|Gender=Masc: m2 manim2
    Animacy=Inan|Gender=Masc: m3
    Gender=Fem: f
    Gender=Neut: n n1 n2
    Person=1: pri
    Person=2: sec
    Person=3: ter
    Degree=Pos: pos
    Degree=Cmp: com
    Degree=Sup: sup
    Aspect=Imp: imperf
    Aspect=Perf: perf
    Polarity=Pos: aff
    Polarity=Neg: neg
    Variant=Long: akc wok
    Variant=Short: nakc nwok neut
    PrepCase=Npr: npraep
    PrepCase=Pre: praep
    Case=Ins: inst
""") | {case: f"Case={case.title()}" for case in ("nom", "gen", "dat", "acc", "loc", "voc")}

# Words whose class in UD is not that of their tag, by part of speech and lemma.
_BY_LEMMA = {
    "adj": _table("""
        DET PronType=Dem: ten tamten taki ów tenże takiż takowy
        DET PronType=Rel: który jaki czyj
        DET PronType=Int: któryż jakiż
        DET PronType=Ind: jakiś któryś czyjś niektóry pewien niejaki niejeden jakikolwiek którykolwiek
        DET PronType=Tot: każdy wszystek wszelki wszelaki
        DET PronType=Neg: żaden niczyj
        DET Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs: mój
        DET Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs: twój
        DET Number[psor]=Plur|Person=1|Poss=Yes|PronType=Prs: nasz
        DET Number[psor]=Plur|Person=2|Poss=Yes|PronType=Prs: wasz
        DET Poss=Yes|PronType=Prs|Reflex=Yes: swój
    """),
    "num": _table("""
        DET NumType=Card|PronType=Ind: kilka kilkanaście kilkadziesiąt kilkaset parę wiele niewiele dużo mało
        DET NumType=Card|PronType=Ind: więcej mniej najwięcej sporo trochę nieco ileś paręnaście parędziesiąt
        DET NumType=Card|PronType=Int: ile
        DET NumType=Card|PronType=Dem: tyle
    """),
    "subst": _table("""
        PRON PronType=Dem: to tamto
        PRON PronType=Rel: kto co
        PRON PronType=Int: któż cóż
        PRON PronType=Ind: ktoś coś ktokolwiek cokolwiek
        PRON PronType=Neg: nikt nic
        PRON PronType=Tot: wszystko wszyscy
    """),
    "part": _table("""
        PRON PronType=Prs|Reflex=Yes: się
        AUX: by niech niechaj niechże
        PART PartType=Int: czy czyż czyżby
        PART PartType=Mod: może
        PART Polarity=Neg: nie
    """),
    "adv": _table("""
        ADV PronType=Dem: tak tam tu tutaj dlatego stąd dotąd odtąd stamtąd wtedy wówczas wtenczas tędy
        ADV PronType=Ind: kiedyś gdzieś jakoś skądś niekiedy kiedykolwiek gdziekolwiek jakkolwiek
        ADV PronType=Int: jak dlaczego czemu skąd dokąd odkąd którędy ile jakże
        ADV PronType=Neg: nigdy nigdzie donikąd znikąd nijak
        ADV PronType=Rel: gdzie kiedy
        ADV PronType=Tot: zawsze wszędzie zewsząd
    """),
    "interp": _table("""
        PUNCT PunctType=Peri: .
        PUNCT PunctType=Comm: ,
        PUNCT PunctType=Dash: - – — ‒ ‑ ―
        PUNCT PunctType=Qest: ?
        PUNCT PunctType=Excl: !
        PUNCT PunctType=Colo: :
        PUNCT PunctType=Semi: ;
        PUNCT PunctType=Elip: … ...
        PUNCT PunctType=Slsh: /
        PUNCT PunctType=Quot: " ' » « ’ ‘ “
        PUNCT PunctSide=Ini|PunctType=Quot: „ ‚
        PUNCT PunctSide=Fin|PunctType=Quot: ”
        PUNCT PunctSide=Ini|PunctType=Brck: ( [ {
        PUNCT PunctSide=Fin|PunctType=Brck: ) ] }
    """),
    "comp": _table("SCONJ ConjType=Comp: jak niż niżeli aniżeli jakby jakoby niby"),
    "pred": _table("AUX: to"),
    "prep": _table("SCONJ ConjType=Comp: jako jak niż niczym"),
    "conj": _table("SCONJ ConjType=Comp: jako jak niż niżeli aniżeli"),
    "brev": _table("""
        ADV: na_przykład między_innymi i_tak_dalej i_tym_podobne ewentualnie bardzo
        ADJ: tak_zwany święty ubiegły były wyżej_wymieniony angielski urodzony
        ADP: około według koło pod do_spraw pod_tytułem
        PART: to_jest to_znaczy
    """),
}
_BY_LEMMA["adjb"] = _BY_LEMMA["adj"]
# What UD does not give a class in Polish, though its tags would.
_LACKED = {
    "DET": ("Degree", "NumForm"),
    "PRON": ("NumType", "Polite"),
    "ADP": ("Case",),
    "SCONJ": ("AdpType", "Case", "Variant"),
}
# After these, a relative word asks: *nie wiem,* co *robić*.
_ASKING = "wiedzieć pytać zapytać spytać zastanawiać sprawdzić dowiedzieć pytanie wiadomo zobaczyć powiedzieć"
_PASSIVE_AUXILIARIES = ("zostać", "zostawać")
_COPULAS = ("być", "bywać")
_AFTER_AUXILIARY = ("ppas", "inf", "praet", "pred", "winien", "adjc")
_AUXILIARY_REACH = 8
_LISTED = {lemma for table in _BY_LEMMA.values() for lemma in table}


def universal_tags(starts: Ints, lemma: Column, tag: Column) -> tuple[Column, Column]:
    """UPOS and FEATS for each word. Sentence s has the words starts[s]:starts[s + 1]."""
    # Of most lemmas, only the shape matters.
    kinds = Column.of(each if each in _LISTED else _shape(each) for each in lemma.values)
    pairs, ids = np.unique(kinds.ids[lemma.ids] * len(tag.values) + tag.ids, return_inverse=True)
    converted = [
        _convert(kinds.values[pair // len(tag.values)], tag.values[pair % len(tag.values)])
        for pair in pairs.tolist()
    ]
    upos, feats = (Column.of(each[place] for each in converted).select(ids) for place in range(2))

    helpers = lemma.map((_PASSIVE_AUXILIARIES + _COPULAS).__contains__, np.bool_)
    is_personal = feats.map(lambda text: "Person=0" not in text, np.bool_)
    words = np.flatnonzero(helpers & is_personal & upos.map("VERB".__eq__, np.bool_))
    lemmas, tags, sentences = lemma.strings(), tag.strings(), np.searchsorted(starts, words, "right")
    for word, start, stop in zip(
        words.tolist(), starts[sentences - 1].tolist(), starts[sentences], strict=True
    ):
        near = slice(max(start, word - _AUXILIARY_REACH), min(stop, word + _AUXILIARY_REACH + 1))
        if _is_auxiliary(lemmas[near], tags[near], word - near.start):
            upos.ids[word] = len(upos.values)
    relatives = np.flatnonzero(feats.map(lambda text: "PronType=Rel" in text, np.bool_))
    for word, sentence in zip(relatives.tolist(), np.searchsorted(starts, relatives, "right"), strict=True):
        if _asks(
            lemmas[max(starts[sentence - 1], word - 4) : word], lemmas[starts[sentence] - 1], lemmas[word]
        ):
            feats.ids[word] += len(feats.values)
    asking = [text.replace("PronType=Rel", "PronType=Int") for text in feats.values]
    return Column(upos.ids, [*upos.values, "AUX"]), Column(feats.ids, feats.values + asking)


def _shape(lemma: str) -> str:
    return "9" if lemma[:1].isdigit() else "X" * lemma[:1].isupper()


def _asks(before: Sequence[str], last_of_sentence: str, lemma: str) -> bool:
    """A relative word comes after a comma, with at most a preposition between."""
    if "," not in before[-2:]:
        return last_of_sentence == "?"
    return lemma != "który" and not set(before).isdisjoint(_ASKING.split())


def _is_auxiliary(lemmas: Sequence[str], tags: Sequence[str], index: int) -> bool:
    """*być* is a full verb where it says only that something exists, or where it is."""
    if lemmas[index] in _PASSIVE_AUXILIARIES:
        return any(other.startswith("ppas") for other in _outside_phrases(tags, index))
    others = [tag.split(":") for tag in _outside_phrases(tags, index)]
    nouns = sum(pos in ("subst", "ger", "ppron12", "ppron3") and "nom" in values for pos, *values in others)
    adjectives = sum(pos == "adj" and "nom" in values for pos, *values in others)
    return (
        nouns > 1
        or adjectives > 0
        or "to" in lemmas[max(index - 2, 0) : index + 2]
        or any("inst" in values or pos in _AFTER_AUXILIARY for pos, *values in others)
    )


def _outside_phrases(tags: Sequence[str], index: int) -> Iterator[str]:
    """The tags of the other words of a word's clause, but for those that a preposition governs."""
    start = stop = index
    while start > 0 and tags[start - 1] != "interp":
        start -= 1
    while stop < len(tags) - 1 and tags[stop + 1] != "interp":
        stop += 1
    governed = None
    for place in range(start, stop + 1):
        pos, *values = tags[place].split(":")
        if pos == "prep" or place == index:
            governed = values[0] if pos == "prep" and values else None
        elif governed not in values:
            yield tags[place]


@lru_cache(2**16)
def _convert(lemma: str, tag: str) -> tuple[str, str]:
    pos, *values = tag.split(":")
    upos, _, lexical = _BY_LEMMA.get(pos, {}).get(lemma, _UPOS.get(pos, "X")).partition(" ")
    if upos == "NOUN" and pos != "ger" and lemma[:1].isupper():
        upos = "PROPN"
    elif pos == "adj" and lemma == "9":
        lexical = "NumForm=Digit|NumType=Ord"
    elif pos == "num" and lemma == "9":
        lexical = "NumForm=Digit"
    elif upos == "X":
        values = []

    sources = [_POS_FEATURES.get(pos, ""), *(_VALUE_FEATURES.get(value, "") for value in values), lexical]
    feats = dict(item.split("=") for source in sources if source for item in source.split("|"))
    if pos == "fin" and "perf" in values:
        feats["Tense"] = "Fut"
    feats = {name: value for name, value in feats.items() if name not in _LACKED.get(upos, ())}
    return upos, "|".join(f"{name}={feats[name]}" for name in sorted(feats, key=str.lower)) or "_"
