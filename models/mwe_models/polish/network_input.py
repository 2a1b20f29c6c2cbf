"""What the network reads: each edge as a bag of features, in stretches of about a sentence."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.folding import composed
from mwe_models.corpus.lattice import Lattice, owners_of
from mwe_models.crf.hashed import Choices
from mwe_models.features.hashing import combine, hash_strings
from mwe_models.jit import Floats, Ints, Keys
from mwe_models.polish.context import EdgeContext
from mwe_models.polish.parts import PARTS
from mwe_models.polish.windows import is_stop

_LONGEST_STRETCH = 120


class NetworkDesign(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Of an edge; of each of its readings, as input; and of a tag, which is scored by their vectors' sum.
    atoms: list[str] = [
        *("form", "class", "known", "shape", "spacing", "prefix2"),
        *("suffix1", "suffix2", "suffix3", "suffix4"),
    ]
    reading_parts: list[str] = ["t0", "t1", "t2", "lemma", "kind"]
    tag_parts: list[str] = ["tag", "pos", "t0", "t1", "t2", "case", "pos_t1", "t0_t1"]
    # The weights of the CRF's features, of a reading's log probability, and of an edge's log-odds.
    trust_in_features: float = 0.5
    trust_in_readings: float = 0.3
    trust_in_edges: float = 0.3
    # On an unknown edge, that of the guesser's log probability beside the network's.
    trust_in_guesser: float = 1.0


class Bags(NamedTuple):
    """Edge e has the features own[e], and those of the readings starts[e]:starts[e + 1]."""

    own: Annotated[Keys, "edges atoms"]
    starts: Ints
    readings: Annotated[Keys, "readings parts"]


def bags_of(lattice: Lattice, context: EdgeContext, choices: Choices, design: NetworkDesign) -> Bags:
    """An unknown edge's candidates say nothing of it."""
    known = ~lattice.unknown
    rows = choices.rows[known[owners_of(choices.starts)]]
    starts = offsets_of(np.diff(choices.starts) * known)
    return Bags(
        own_keys(lattice, context, design), starts, part_keys(choices.parts[rows], design.reading_parts)
    )


def own_keys(lattice: Lattice, context: EdgeContext, design: NetworkDesign) -> Keys:
    # Edges are read in order, so each is told how it lies to the one before.
    step = np.sign(lattice.tails - np.roll(lattice.heads, 1))
    step[lattice.starts[:-1]] = 0
    fork = (lattice.ambiguous * (2 + step)).astype(np.uint64)
    return _named(np.vstack([context.atoms(design.atoms), fork]).T, [*design.atoms, "fork"])


def part_keys(parts: Keys, names: Sequence[str]) -> Keys:
    return _named(parts[:, list(map(PARTS.index, names))], names)


def reading_weights(starts: Ints) -> Annotated[Floats, "edges"]:
    """What each of an edge's readings counts for."""
    return np.maximum(np.diff(starts), 1).astype(np.float32) ** -0.75


def stretches_of(lattice: Lattice) -> Ints:
    """The edges at which they start, and the number of edges. A graph's do not depend on the others."""
    forms, edges = lattice.form, np.arange(lattice.edge_count)
    # An abbreviation is short.
    opens = np.roll(is_stop(forms), 1) & np.roll(forms.map(lambda form: len(composed(form)) > 4, np.bool_), 2)
    opens &= forms.map(lambda form: form[0].isupper() or form in "-–—", np.bool_)
    opens &= edges - lattice.starts[lattice.edge_graphs] > 2
    opens[lattice.starts[:-1]] = True
    places = edges - np.maximum.accumulate(edges * opens)
    return np.append(np.flatnonzero(places % _LONGEST_STRETCH == 0), len(edges))


def _named(keys: Keys, names: Sequence[str]) -> Keys:
    return combine(np.broadcast_to(hash_strings(names), keys.shape).copy(), np.ascontiguousarray(keys))
