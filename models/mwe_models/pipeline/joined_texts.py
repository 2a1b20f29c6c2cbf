"""Many small texts as the paragraphs of one, so that they share a call's fixed costs."""

from collections.abc import Sequence

from mwe_common.cutting import MAX_PARAGRAPH_BYTES, Chunk, Piece, with_lf
from mwe_models.corpus.batch import offsets_of
from mwe_models.jit import Ints
from mwe_models.pipeline.slices import runs_within

# It ends a paragraph, and nothing in one paragraph bears on another.
_BETWEEN = "\n\n"
# Each result takes more memory than an empty text would say.
_LEAST_SIZE = 16


def chunk_of(texts: Sequence[str]) -> Chunk:
    return Chunk(Piece(with_lf(_BETWEEN.join(texts).encode())))


def origins_of(texts: Sequence[str]) -> Ints:
    """Where each starts in their chunk, in code points."""
    return offsets_of([len(text) + len(_BETWEEN) for text in texts])


def sizes_of(texts: Sequence[str]) -> list[int]:
    return [len(text.encode()) + len(_BETWEEN) for text in texts]


def runs_of(sizes: Sequence[int]) -> list[range]:
    """Texts whose chunk needs no cutting, or single ones."""
    return list(runs_within([max(size, _LEAST_SIZE) for size in sizes], MAX_PARAGRAPH_BYTES))
