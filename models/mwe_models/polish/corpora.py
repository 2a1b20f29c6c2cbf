"""Polish corpora on disk, read whole for training and scoring."""

from pathlib import Path
from typing import NamedTuple

from mwe_common.errors import InputError, errors_in
from mwe_common.files import extension
from mwe_common.formats import Format
from mwe_models.corpus.dag_format import DagFile, read_dag
from mwe_models.corpus.files import Texts
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.table import Table
from mwe_models.corpus.tagset import Tagset
from mwe_models.polish.analysis import analyse_table
from mwe_models.polish.options import MorphOptions, Probabilities
from mwe_models.polish.parts import clean_lemma
from mwe_models.polish.settings import MorphFormat
from mwe_models.polish.tagger import DagCrfTagger
from mwe_models.scoring import segments
from mwe_models.scoring.parseme import Score


class Source(NamedTuple):
    path: Path
    content: DagFile | list[Table]

    def document(self, *, by_weight: bool = False) -> segments.Document:
        if isinstance(self.content, DagFile):
            return segments.of_dag(self.content, clean_lemma, str(self.path), by_weight=by_weight)
        return segments.of_table(self.content, str(self.path))


def is_dag(path: Path) -> bool:
    return extension(path) == MorphFormat.DAG


def read_source(path: Path, texts: Texts, tagset: Tagset | None, file_format: str | None = None) -> Source:
    with errors_in(path):
        if file_format == MorphFormat.DAG or (file_format is None and is_dag(path)):
            return Source(path, read_dag(texts.read(path), tagset))
        is_cupt = (file_format or extension(path)) == Format.CUPT
        return Source(path, read_tables(texts.read(path), Format.CUPT if is_cupt else Format.CONLLU))


def read_tagset(path: Path) -> Tagset:
    with errors_in(path):
        return Tagset.parse(Texts().read(path).decode())


def score_on(tagger: DagCrfTagger, source: Source) -> dict[str, Score]:
    """A DAG file's graphs are tagged as they are; of CoNLL-U, the words and sentences are given."""
    if isinstance(source.content, DagFile):
        lattice = source.content.lattice
    elif len(source.content) == 1:
        lattice = analyse_table(source.content[0], tagger.analyser)
    else:
        raise InputError("a dev file must keep to one set of columns", file=str(source.path))
    options = MorphOptions(Probabilities.NONE, split_sentences=isinstance(source.content, DagFile))
    return segments.report(source.document(), segments.of_tagging(lattice, tagger.tag(lattice, options)))
