"""Training the network whose scores enter the DAG CRF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from mwe_common.choices import Device
from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.corpus.lattice import owners_of
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.neural import devices
from mwe_models.neural.morph_network import MorphNetwork, Step
from mwe_models.polish import network_input
from mwe_models.polish.gold import Gold
from mwe_models.polish.network_input import NetworkDesign
from mwe_models.polish.tagger import DagCrfTagger, Prepared
from mwe_models.store import Arrays

_EDGES_A_STEP, _FEWEST_STEPS = 1024, 200
_RATE, _FEATURE_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS = 3e-3, 6e-3, 0.03, 100
_FEWEST_USES = 4
# A feature with n uses is dropped from one step in 1 + n / this, as new text will lack many like it.
_DROPPED_USES, _LEAST_DROPPED = 3.0, 0.05
# How often a rare word is taught as if unknown, since true ones are few. Most of those have a capital.
_AS_UNKNOWN, _AS_UNKNOWN_WITH_CAPITAL = 0.1, 0.4


@dataclass(frozen=True)
class _Lessons:
    """All the edges. Features are places in `keys`, or -1, and tags are places in `tag_parts`."""

    keys: Keys
    uses: Ints
    tag_keys: Keys
    tag_parts: Ints
    stretches: Ints
    own: Ints
    own_if_unknown: Ints
    reading_starts: Ints
    readings: Ints
    reading_tags: Ints
    is_open: Bools
    unknown: Bools
    chance_of_unknown: Floats
    tags: Ints
    on_path: Ints

    @classmethod
    def of(cls, tagger: DagCrfTagger, blocks: Sequence[tuple[Gold, Prepared]], design: NetworkDesign) -> Self:
        bags, hidden, offered, lattices = [], [], [], [gold.lattice for gold, _ in blocks]
        for lattice, (_, prepared) in zip(lattices, blocks, strict=True):
            choices = tagger.guesser_choices(prepared, lattice.unknown)
            bags.append(network_input.bags_of(lattice, prepared.context, choices, design))
            context = prepared.context.with_unknown(np.ones(lattice.edge_count, np.bool_))
            hidden.append(network_input.own_keys(lattice, context, design))
            offered.append(prepared.tags.select(choices.rows[~lattice.unknown[owners_of(choices.starts)]]))
        own, readings = (
            np.concatenate([bag.own for bag in bags]),
            np.concatenate([bag.readings for bag in bags]),
        )
        starts = offsets_of(np.concatenate([np.diff(bag.starts) for bag in bags]))
        del bags
        keys, uses = _common_features(own, readings, starts)
        index = index_keys(keys)

        golds = Column.concatenate([gold.tag for gold, _ in blocks])
        tags = Column.concatenate([golds, Column.of(tagger.design.open_tags), *offered])
        parts = network_input.part_keys(tagger.tag_parts.of_tags(tags.values)[0], design.tag_parts)
        tag_keys, tag_parts = np.unique(parts, return_inverse=True)
        gold_tags, open_tags, reading_tags = np.split(
            tags.ids, offsets_of([len(own), len(tagger.design.open_tags)])[1:]
        )
        own, is_open = look_up(index, own), np.isin(np.arange(len(tags.values)), open_tags)
        forms = Column.concatenate([lattice.form for lattice in lattices])
        is_rare = (
            (own[:, design.atoms.index("form")] < 0) & is_open[gold_tags] & forms.map(str.isalpha, np.bool_)
        )
        is_doubtful = [gold.lattice.ambiguous & (gold.right | ~gold.possible) for gold, _ in blocks]
        return cls(
            keys,
            uses,
            tag_keys,
            tag_parts.reshape(parts.shape),
            offsets_of(np.concatenate([np.diff(network_input.stretches_of(each)) for each in lattices])),
            own,
            look_up(index, np.concatenate(hidden)),
            starts,
            look_up(index, readings),
            reading_tags,
            is_open,
            np.concatenate([lattice.unknown for lattice in lattices]),
            is_rare * np.where(forms.map(str.islower, np.bool_), _AS_UNKNOWN, _AS_UNKNOWN_WITH_CAPITAL),
            np.where(golds.filled(), gold_tags, -1),
            np.where(np.concatenate(is_doubtful), np.concatenate([gold.right for gold, _ in blocks]), -1),
        )

    def batches(self, random: np.random.Generator) -> list[Ints]:
        """Of stretches that have one length, so that nothing is padded."""
        lengths, batches = np.diff(self.stretches), []
        size = np.clip(len(self.own) // _FEWEST_STEPS, 64, _EDGES_A_STEP)
        for length in np.unique(lengths):
            some = random.permutation(np.flatnonzero(lengths == length))
            batches += np.array_split(some, min(-(-len(some) * length // size), len(some)))
        return [batches[at] for at in random.permutation(len(batches))]

    def step(self, stretches: Ints, random: np.random.Generator) -> list[np.ndarray]:
        """The fields of a `Step`. The feature after the last marks a word that is only taught as unknown."""
        edges = run_places(self.stretches, stretches)
        pretended = (random.random(len(edges)) < self.chance_of_unknown[edges]) & ~self.unknown[edges]
        own = np.where(pretended[:, None], self.own_if_unknown[edges], self.own[edges])
        own = np.column_stack([own, np.where(pretended, len(self.keys), -1)])
        counts = (self.reading_starts[edges + 1] - self.reading_starts[edges]) * ~pretended
        readings, owners = run_places(self.reading_starts, edges[~pretended]), owners_of(offsets_of(counts))

        features = np.concatenate([own.ravel(), self.readings[readings].ravel()])
        feature_edges = np.concatenate(
            [np.arange(len(edges)).repeat(own.shape[1]), owners.repeat(self.readings.shape[1])]
        )
        weights = network_input.reading_weights(offsets_of(counts))[feature_edges]
        weights[: own.size] = 1
        rows, places = np.unique(features, return_inverse=True)
        uses = self.uses.take(rows, mode="clip")
        is_kept = (random.random(len(rows)) * (uses + _DROPPED_USES) > _DROPPED_USES) | (
            rows == len(self.keys)
        )
        kept = np.flatnonzero((is_kept & (rows >= 0))[places] & (random.random(len(places)) > _LEAST_DROPPED))
        kept = kept[feature_edges[kept].argsort(kind="stable")]
        used, places = np.unique(places[kept], return_inverse=True)

        offered = (self.unknown[edges] | pretended)[:, None] & self.is_open
        offered[owners, self.reading_tags[readings]] = True
        tags = self.tags[edges]
        is_taught = offered[np.arange(len(edges)), tags] & (counts != 1)
        starts = np.searchsorted(feature_edges[kept], np.arange(len(edges)))
        answers = np.where(is_taught, tags, -1), self.on_path[edges].astype(np.float32)
        return [rows[used].astype(np.int64), places, starts, weights[kept], offered, *answers]


def _common_features(own: Keys, readings: Keys, starts: Ints) -> tuple[Keys, Ints]:
    """With their uses. A lemma that several readings of an edge have is used once."""
    is_new = np.ones(readings.shape, np.bool_)
    is_new[1:] = readings[1:] != readings[:-1]
    is_new[starts[:-1][np.diff(starts) > 0]] = True
    keys, uses = np.unique(np.append(own, readings[is_new]), return_counts=True)
    is_common = uses >= min(_FEWEST_USES, uses.max())
    return keys[is_common], uses[is_common]


def fit(
    tagger: DagCrfTagger,
    blocks: Sequence[tuple[Gold, Prepared]],
    design: NetworkDesign,
    epochs: int,
    seed: int,
    device: Device,
) -> Iterator[tuple[float, Arrays]]:
    """The loss and the weights after each epoch."""
    place, random = devices.choose(device), np.random.default_rng(seed)
    lessons = _Lessons.of(tagger, blocks, design)
    torch.manual_seed(seed)
    with devices.explaining_faults():
        network = MorphNetwork(len(lessons.keys) + 1, torch.from_numpy(lessons.tag_parts)).to(place)
        dense = [weights for weights in network.parameters() if weights is not network.features.weight]
        optimisers = (
            torch.optim.AdamW(dense, _RATE, (0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True),
            torch.optim.SparseAdam([network.features.weight], _FEATURE_RATE),
        )
        steps, in_bfloat16 = epochs * len(lessons.batches(random)), devices.has_bfloat16(place)
        schedules = [
            torch.optim.lr_scheduler.LambdaLR(
                each, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
            )
            for each in optimisers
        ]
        for _ in range(epochs):
            total = torch.zeros((), device=place)
            for stretches in lessons.batches(random):
                step = Step(*(devices.to_device(array, place) for array in lessons.step(stretches, random)))
                loss = network(step, len(step.starts) // len(stretches), in_bfloat16=in_bfloat16)
                total += loss.detach() * len(step.starts)
                # A small batch, of a rare length, counts for less.
                (loss * min(len(step.starts) / _EDGES_A_STEP, 1)).backward()
                torch.nn.utils.clip_grad_norm_(dense, 1)
                for optimiser, schedule in zip(optimisers, schedules, strict=True):
                    optimiser.step()
                    optimiser.zero_grad()
                    schedule.step()
            arrays = network.to_arrays(len(lessons.keys)) | {
                "keys": lessons.keys,
                "tag_keys": lessons.tag_keys,
            }
            yield total.item() / len(lessons.own), arrays
