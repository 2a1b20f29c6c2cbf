"""Training a `mumuls` model: which sentences teach, when to stop, and what is stored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mwe_common.choices import Device
from mwe_common.errors import InputError, ModelError
from mwe_models import vocabulary
from mwe_models.corpus.batch import Batch, Mwe, run_places
from mwe_models.corpus.files import Corpus
from mwe_models.jit import Bools, Ints
from mwe_models.mwe import choice
from mwe_models.mwe.examples import check_examples, columns_of, folds_of
from mwe_models.mwe.threshold import FEWEST_MWES, Trial, best_threshold, pooled_score
from mwe_models.neural import devices
from mwe_models.neural.checkpoint import Checkpoint
from mwe_models.neural.decoding import Labellings
from mwe_models.neural.fitting import Fitter, trainable_weights
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.network import Body, Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.placement import Placement
from mwe_models.neural.settings import KIND, Labels, Layers, NeuralSettings
from mwe_models.neural.tagger import MumulsTagger, NeuralDesign
from mwe_models.scoring.parseme import Score, mwe_based
from mwe_models.store import Arrays, Manifest

# With no dev file, one fold is held out. It has about this many MWEs, but from a sixth to a twentieth of all.
_HELD_OUT_MWES, _FEWEST_FOLDS, _MOST_FOLDS = 200, 6, 20
_TEMPERATURES = (1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0)


class Epoch(NamedTuple):
    number: int
    loss: float
    score: Score
    is_best: bool


class Reporter(NamedTuple):
    on_epoch: Callable[[Epoch], None]
    on_resume: Callable[[int], None]
    # Takes the epoch at which training stops unless dev F1 rises, and the epochs done.
    on_step: Callable[[int, float], None]


@dataclass
class _Progress:
    epochs: int = 0
    best_epoch: int = 0
    best_f1: float = 0.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def last_epoch(self, settings: NeuralSettings) -> int:
        """Early epochs find no MWE at all, and patience starts only after those."""
        return min(self.best_epoch + settings.patience, settings.epochs) if self.best_f1 else settings.epochs


class Trainer:
    def __init__(self, corpus: Corpus, is_dev: Bools, settings: NeuralSettings, device: Device) -> None:
        place, annotated = devices.choose(device), corpus.annotated_sentences()
        check_examples(corpus, annotated & ~is_dev, is_dev)
        held_out = annotated & is_dev if is_dev.any() else _hold_out(annotated, corpus.mwes)
        taught = annotated & ~held_out
        mwes = [mwe for mwe in corpus.mwes if taught[mwe.sentence]]
        self.settings, self.batch = settings, corpus.batch
        self.taught, self.held_out = np.flatnonzero(taught), np.flatnonzero(held_out)
        self.gold = [mwe for mwe in corpus.mwes if held_out[mwe.sentence]]

        torch.manual_seed(settings.seed)
        scheme, body = (
            LabelScheme.learn(settings.labels, mwes),
            _new_body(settings, corpus.batch, self.taught, mwes),
        )
        self.tokens = body.read(corpus.batch)
        network, labels = Network(body, scheme, settings.classifier), scheme.encode(corpus.batch.starts, mwes)
        network.start_from(labels[run_places(corpus.batch.starts, self.taught)])
        self.fitter = Fitter(network.to(place), self.tokens, labels, self.taught, settings)
        design = NeuralDesign(
            pretrained=isinstance(settings.body, str), classifier=settings.classifier, scheme=scheme
        )
        self.tagger = MumulsTagger(design, Placement(self.fitter.averaged))
        self.oracle = oracle(settings.labels, corpus.batch.starts, mwes)

    def train(self, checkpoint: Checkpoint, reporter: Reporter) -> tuple[Manifest, dict[str, Arrays]]:
        progress = _Progress()
        if state := checkpoint.read():
            progress = _Progress(**state["progress"])
            self.fitter.restore(state["fitter"])
            reporter.on_resume(progress.epochs)
        while progress.epochs < (last := progress.last_epoch(self.settings)):
            loss = self.fitter.run_epoch(progress.epochs, partial(reporter.on_step, last))
            if not np.isfinite(loss):
                checkpoint.path.unlink(missing_ok=True)  # or it would refuse the other rate
                raise ModelError("training has diverged; give a lower --learning-rate")
            progress.epochs += 1
            _, score = self._tune(self._held_out_candidates())
            if is_best := score.f1 > progress.best_f1 or not progress.best_f1:
                # As they will be stored, so that the scores are those of the stored model.
                weights = {
                    name: each.detach().half().cpu()
                    for name, each in trainable_weights(self.tagger.network).items()
                }
                progress = _Progress(progress.epochs, progress.epochs, score.f1, weights)
            checkpoint.write({"progress": vars(progress), "fitter": self.fitter.state()})
            reporter.on_epoch(Epoch(progress.epochs, loss, score, is_best))
        self.tagger.network.load_state_dict(progress.best_weights, strict=False)
        manifest = self._manifest(self._calibrate(), progress.best_epoch)
        known = vocabulary.Vocabulary.of(self.batch.form.select(run_places(self.batch.starts, self.taught)))
        return manifest, self.tagger.to_parts() | {vocabulary.PART: known.to_arrays()}

    def _held_out_candidates(self) -> list[Mwe]:
        return self.tagger.candidates(self.tokens, self.held_out)

    def _tune(self, candidates: list[Mwe]) -> tuple[float, Score]:
        """The best threshold, and the score with it."""
        if self.settings.labels == Labels.PAPER:
            return 0.0, mwe_based(self.gold, candidates)
        trials = [Trial(self.gold, choice.most_probable(candidates))]
        threshold = best_threshold(trials, self.tagger.design.threshold)
        return threshold, pooled_score(trials, threshold)

    def _calibrate(self) -> Score:
        """Raise the temperature while the candidates' squared error falls, then set the threshold."""
        truth, design = {mwe[:3] for mwe in self.gold}, self.tagger.design
        best_error, best_temperature, best_candidates = np.inf, 1.0, []
        for temperature in _TEMPERATURES if len(self.gold) >= FEWEST_MWES else _TEMPERATURES[:1]:
            self.tagger.design = design.model_copy(update={"temperature": temperature})
            found = self._held_out_candidates()
            # Less the error of giving every gold MWE no chance, which is a constant.
            error = sum(mwe.confidence * (mwe.confidence - 2 * (mwe[:3] in truth)) for mwe in found)
            if error >= best_error:
                break
            best_error, best_temperature, best_candidates = error, temperature, found
        threshold, score = self._tune(best_candidates)
        self.tagger.design = design.model_copy(
            update={"temperature": best_temperature, "threshold": threshold}
        )
        return score

    def _manifest(self, score: Score, best_epoch: int) -> Manifest:
        design = self.tagger.design
        return Manifest(
            kind=KIND,
            labels=design.scheme.categories,
            columns_needed=["FORM"],
            columns_used=self.tagger.network.body.columns,
            scores={"dev": score.rates()},
            settings={
                "training": asdict(self.settings)
                | self.fitter.schedule._asdict()
                | {"best_epoch": best_epoch},
                "design": design.model_dump(),
            },
        )


def oracle(kind: Labels, starts: Ints, mwes: list[Mwe]) -> Score:
    """The score of a tagger that gets every label right: what encoding and decoding lose."""
    scheme = LabelScheme.learn(kind, mwes)
    labels, count = scheme.encode(starts, mwes), len(scheme.labels)
    scores = np.where(np.eye(count, dtype=bool), np.float32(0), -np.inf)[labels]
    return mwe_based(
        mwes, Labellings(scheme, starts, scores, np.zeros((count + 1, count + 1))).candidates([0])
    )


def _hold_out(annotated: Bools, mwes: list[Mwe]) -> Bools:
    sentences = [mwe.sentence for mwe in mwes if annotated[mwe.sentence]]
    count = min(max(len(sentences) // _HELD_OUT_MWES, _FEWEST_FOLDS), _MOST_FOLDS)
    folds = folds_of(annotated, count)
    totals = np.bincount(folds[sentences], minlength=count)
    if np.count_nonzero(totals) < 2:
        raise InputError("there are too few sentences with MWEs to hold some out; give more, or --dev")
    typical = np.where(totals > 0, np.abs(totals - totals.mean()), np.inf).argmin()
    return annotated & (folds == typical)


def _new_body(settings: NeuralSettings, batch: Batch, taught: Ints, mwes: list[Mwe]) -> Body:
    if isinstance(settings.body, Layers):
        columns = [name for name in columns_of(batch, mwes) if name in ("FORM", "LEMMA", "UPOS")]
        return PaperBody.learn(settings.body, batch, run_places(batch.starts, taught), columns)
    # transformers takes seconds to import.
    from mwe_models.neural.pretrained_body import PretrainedBody

    return PretrainedBody.fetch(settings.body)
