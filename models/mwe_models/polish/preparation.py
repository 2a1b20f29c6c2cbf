"""From corpora to training data: the tagset, what is added to the dictionary, and the graphs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mwe_common.errors import errors_in
from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.dag_format import DagFile
from mwe_models.corpus.folding import fold
from mwe_models.corpus.table import Table
from mwe_models.corpus.tagset import UNKNOWN, Tagset
from mwe_models.polish import old_spelling
from mwe_models.polish.analyser import Additions, Analyser
from mwe_models.polish.corpora import Source, read_tagset
from mwe_models.polish.diacritics import Diacritics
from mwe_models.polish.gold import Gold, GoldWords, gold_of_dag, gold_of_words, learn_supplement
from mwe_models.polish.morfeusz import TagMap
from mwe_models.polish.other_tagset import infer_tagset, learn_tag_map
from mwe_models.polish.parts import clean_lemma

DEFAULT_TAGSET = Path(__file__).with_name("morfeusz.cfg")
# A corpus with more of its tags outside Morfeusz's tagset has one of its own. Fewer are mistakes.
_MOST_STRAY_TAGS = 0.05
# A corpus is in old spelling if the rules for that give more of its words their lemma.
_MOST_RESPELT = 0.003
_PARAGRAPHS_PER_BARE_COPY = 4
_FEWEST_CUTS, _LONGEST_CLITIC, _WORDS_SAMPLED = 2, 4, 50_000


class TrainingData(NamedTuple):
    tagset: Tagset
    additions: Additions
    golds: list[Gold]
    # Some of their paragraphs again, without diacritics.
    bare: list[Gold]
    # How many graphs were left out, because their weights are no gold path.
    dropped: int


def tagset_of(sources: Sequence[Source]) -> Tagset:
    """Morfeusz's, unless the CoNLL-U has its own."""
    usual = read_tagset(DEFAULT_TAGSET)
    tags = Counter(tag for _, table in _tables(sources) for tag in table.word_column("XPOS").strings())
    tags = Counter({tag: count for tag, count in tags.items() if tag not in (*NO_VALUE, UNKNOWN)})
    stray = sum(count for tag, count in tags.items() if not usual.has(tag))
    return infer_tagset(tags, usual) if stray > _MOST_STRAY_TAGS * tags.total() else usual


def training_data(sources: Sequence[Source], tagset: Tagset, dictionary: str | None) -> TrainingData:
    graphs = [gold_of_dag(content) for _, content in sources if isinstance(content, DagFile)]
    golds, dropped, texts = [gold for gold, _ in graphs], sum(count for _, count in graphs), []
    for path, table in _tables(sources):
        with errors_in(path):
            texts.append(GoldWords.of(table, tagset))
    if not texts:
        return TrainingData(tagset, Additions(), golds, [], dropped)

    additions = _learn_additions(texts, tagset, dictionary)
    analyser = Analyser(dictionary, tagset, additions)
    bare = [text.without_diacritics(_PARAGRAPHS_PER_BARE_COPY) for text in texts]
    return TrainingData(
        tagset,
        additions,
        [gold_of_words(text, analyser) for text in texts] + golds,
        [gold_of_words(text, analyser) for text in bare if len(text.gaps)],
        dropped,
    )


def _tables(sources: Sequence[Source]) -> Iterator[tuple[Path, Table]]:
    for path, content in sources:
        yield from ((path, table) for table in (() if isinstance(content, DagFile) else content))


def _learn_additions(texts: Sequence[GoldWords], tagset: Tagset, dictionary: str | None) -> Additions:
    additions = Additions(tag_map=_tag_map(texts, tagset) if dictionary is None else {})
    plain = Analyser(dictionary, tagset, additions)
    respelling = Analyser(
        dictionary, tagset, additions.model_copy(update={"respellings": old_spelling.RULES})
    )
    sample = _sample(texts)
    respelt = sum(
        not plain.knows(form) and bool(_tags_of(respelling, form, lemma)) for form, _, lemma in sample
    )
    if is_old := respelt > max(_MOST_RESPELT * len(sample), _FEWEST_CUTS):
        additions.respellings, additions.clitics = old_spelling.RULES, _clitics(texts, plain)

    analyser = Analyser(dictionary, tagset, additions)
    additions.supplement = learn_supplement(
        [gold_of_words(text, analyser) for text in texts], also_unknown=is_old
    )
    forms = Counter(fold(form) for text in texts for form in text.forms.strings())
    additions.diacritics = Diacritics.learn(forms, plain.knows)
    return additions


def _sample(texts: Sequence[GoldWords]) -> list[tuple[str, str, str]]:
    """Forms, tags and lemmas."""
    words = [word for text in texts for word in zip(*(each.strings() for each in text[:3]), strict=True)]
    return [word for word in words[:: len(words) // _WORDS_SAMPLED + 1] if word[0].split() == [word[0]]]


def _tags_of(analyser: Analyser, form: str, lemma: str) -> list[str]:
    rows = analyser.analyse(form).get((0, len(form)), ())
    return [tag for own, (tag, _, _) in rows if tag != UNKNOWN and clean_lemma(own).lower() == lemma.lower()]


def _tag_map(texts: Sequence[GoldWords], tagset: Tagset) -> TagMap:
    usual, words = read_tagset(DEFAULT_TAGSET), _sample(texts)
    if sum(tag != "" and not usual.has(tag) for _, tag, _ in words) <= _MOST_STRAY_TAGS * len(words):
        return {}
    analyser = Analyser(None, usual, Additions())
    return learn_tag_map(
        ((tag, _tags_of(analyser, form, lemma)) for form, tag, lemma in words), usual, tagset
    )


def _clitics(texts: Sequence[GoldWords], analyser: Analyser) -> dict[str, list[tuple[str, str]]]:
    cuts: Counter[tuple[str, str, str]] = Counter()
    for text in texts:
        for word in (np.flatnonzero(text.gaps[1:] == 0) + 1).tolist():
            host, clitic = text.forms[word - 1], text.forms[word]
            if (whole := host + clitic).isalpha() and len(clitic) <= _LONGEST_CLITIC and text.tags[word]:
                is_offered = (len(host), len(whole)) in analyser.analyse(whole)
                cuts[clitic, text.lemmas[word], text.tags[word]] += not is_offered
    clitics = defaultdict(list)
    for (clitic, lemma, tag), count in sorted(cuts.items()):
        if count >= _FEWEST_CUTS:
            clitics[clitic].append((lemma, tag))
    return dict(clitics)
