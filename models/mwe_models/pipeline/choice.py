"""The models, loaded when they are first needed, and the choice between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

from mwe_common.choices import Device
from mwe_common.errors import ModelError
from mwe_models import kinds, vocabulary
from mwe_models.pipeline.catalogue import Catalogue, Entry
from mwe_models.text.dictionary import plain_language
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.languages import Language, Sample
from mwe_models.vocabulary import Vocabulary

# Two models whose fits are closer than this fit equally.
_TIE = 0.05
# Text with few of a model's words is still its own if the identifier is this sure.
_SURE_PROBABILITY = 0.9


@dataclass
class Model(Entry):
    # Where a neural model is to run.
    device: Device

    @cached_property
    def mwe_tagger(self) -> kinds.MweTagger:
        return kinds.load_mwe_tagger(self.folder, self.device)

    @property
    def placement(self) -> kinds.Placement:
        """Of a neural model."""
        return cast(kinds.NeuralTagger, self.mwe_tagger).placement

    @cached_property
    def morph_tagger(self) -> kinds.MorphTagger:
        return kinds.load_morph_tagger(self.folder)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.folder.read(vocabulary.PART))

    @cached_property
    def front_end(self) -> FrontEnd:
        """Of a model that finds MWEs."""
        learnt = cast(kinds.TaggerOfText, self.mwe_tagger).front_end if self.kind.learns_front_end else None
        return learnt or FrontEnd.unlearnt(self.language, self.vocabulary)

    def load(self) -> object:
        """Now, so that a damaged one is refused before any work."""
        return self.mwe_tagger if self.kind.finds_mwes else self.morph_tagger

    def same_language(self, other: "Model") -> bool:
        if self.language and other.language:
            return plain_language(self.language) == plain_language(other.language)
        ours, theirs = self.vocabulary, other.vocabulary
        return max(ours.fit(theirs), theirs.fit(ours)) >= vocabulary.LEAST_FIT


class Registry(Catalogue[Model]):
    @classmethod
    def of(cls, catalogue: Catalogue[Entry], device: Device = Device.AUTO) -> Self:
        return cls({name: Model(**vars(entry), device=device) for name, entry in catalogue.entries.items()})

    def placements(self) -> dict[str, kinds.Placement]:
        """Of the neural models that are loaded."""
        neural = (model for model in self.entries.values() if model.kind.needs_torch)
        return {model.name: model.placement for model in neural if "mwe_tagger" in vars(model)}

    def devices(self) -> dict[str, str]:
        return {name: placement.device for name, placement in self.placements().items()}

    def language_of(self, model: Model) -> Language:
        """A model that declares none has that of another whose words are like its own, if there is one."""
        if model.name not in self._languages:
            alike = (each.language for each in self._choosable if each.language and each.same_language(model))
            self._languages[model.name] = Language(model.vocabulary, model.language or next(alike, None))
        return self._languages[model.name]

    def choose(self, samples: Iterable[Sample], *, may_be_slight: bool) -> Model | None:
        """The MWE model of the first sample that one fits.

        None if they have no words, or if they `may_be_slight` and are. Otherwise one must fit.
        """
        is_refused = False
        for sample in samples:
            if not sample.word_counts.any():
                continue
            best = self._best_for(sample)
            if len(best) == 1:
                return best[0]
            if may_be_slight and sample.is_slight:
                continue
            if best:
                raise ModelError(
                    f"the models {' and '.join(model.name for model in best)} fit this text equally."
                    " Name one with -m (over HTTP, `model`)",
                    code="ambiguous_model",
                )
            is_refused = True
        if is_refused:
            raise ModelError(
                f"no model's vocabulary fits this text.{self.advice} The models are: {self}. Name one with -m"
                " (over HTTP, `model`), or train one: mwe-models train combined TRAIN.cupt -o FOLDER",
                code="no_model_fits",
            )
        return None

    def _best_for(self, sample: Sample) -> list[Model]:
        """For the language of most of it, or else for that of its longest passages."""
        best = [
            model
            for model in self._best_fitting(sample.vocabulary())
            if self.language_of(model).is_most_of(sample)
        ]
        if len(best) == 1 or not self._choosable:
            return best
        passages = [(self.language_of(model).passages(sample), model) for model in self._choosable]
        sentences, model = max(passages, key=lambda each: sample.word_counts[each[0]].sum())
        if sentences.any():
            return self._best_fitting(sample.vocabulary(sentences)) or [model]
        words = sample.words(0, len(sample.starts) - 1)
        identified = [
            model
            for model in self._choosable
            if self.language_of(model).probabilities(words)[0] > _SURE_PROBABILITY
            and self.language_of(model).is_most_of(sample)
        ]
        best = [model for model in best if model in identified] or best
        return best or [model for model in identified if not model.bundled] or identified

    def _best_fitting(self, words: Vocabulary) -> list[Model]:
        """Within a language, a user's model beats a bundled one."""
        fits = {model.name: model.vocabulary.fit(words) for model in self._choosable}
        ranked = sorted(self._choosable, key=lambda model: fits[model.name], reverse=True)
        fitting = [model for model in ranked if fits[model.name] >= vocabulary.LEAST_FIT]
        best = [model for model in fitting if fits[model.name] > fits[ranked[0].name] - _TIE]
        own = [
            model for model in ranked if best and not model.bundled and all(map(model.same_language, best))
        ]
        return [model for model in own if fits[model.name] > fits[own[0].name] - _TIE] or best

    @cached_property
    def _choosable(self) -> list[Model]:
        return [model for model in self.entries.values() if model.kind.is_choosable]

    @cached_property
    def _languages(self) -> dict[str, Language]:
        return {}
