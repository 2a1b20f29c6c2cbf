"""A worker's models, loaded when they are first needed, and the choice between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from mwe_models import kinds, vocabulary
from mwe_models.corpus.batch import Column
from mwe_models.neural.settings import Device
from mwe_models.text.dictionary import plain_language
from mwe_models.vocabulary import Vocabulary
from mwe_server.catalogue import Catalogue, Entry
from mwe_server.errors import RequestError

# Two models whose fits are closer than this fit equally.
_TIE = 0.05


@dataclass
class Model(Entry):
    # Where a neural model is to run.
    device: Device

    @cached_property
    def mwe_tagger(self) -> kinds.MweTagger:
        return kinds.load_mwe_tagger(self.folder, self.device)

    @cached_property
    def morph_tagger(self) -> kinds.MorphTagger:
        return kinds.load_morph_tagger(self.folder)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.folder.read(vocabulary.PART))

    def same_language(self, other: "Model") -> bool:
        if self.language and other.language:
            return plain_language(self.language) == plain_language(other.language)
        ours, theirs = self.vocabulary, other.vocabulary
        return max(ours.fit(theirs), theirs.fit(ours)) >= vocabulary.LEAST_FIT


class Registry(Catalogue[Model]):
    @classmethod
    def of(cls, catalogue: Catalogue[Entry], device: Device = Device.AUTO) -> Self:
        return cls({name: Model(**vars(entry), device=device) for name, entry in catalogue.entries.items()})

    def devices(self) -> dict[str, str]:
        """Of the neural models that are loaded."""
        neural = (model for model in self.entries.values() if model.kind.is_neural)
        return {model.name: model.mwe_tagger.device for model in neural if "mwe_tagger" in vars(model)}

    def choose(self, forms: Column) -> Model:
        """The MWE model whose vocabulary fits the words. Within a language, a user's beats a bundled one."""
        sample = Vocabulary.of(forms)
        fits = {
            name: entry.vocabulary.fit(sample)
            for name, entry in self.entries.items()
            if entry.kind.finds_mwes and not entry.kind.is_neural
        }
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        fitting = [self.entries[name] for name in ranked if fits[name] >= vocabulary.LEAST_FIT]
        if not fitting:
            raise RequestError(
                "no_model_fits",
                f"no model's vocabulary fits this text. The models are: {self}. Name one with -m"
                " (over HTTP, `model`), or train one: mwe-models train combined TRAIN.cupt -o FOLDER",
            )
        best = [entry for entry in fitting if fits[entry.name] > fits[ranked[0]] - _TIE]
        own = [self.entries[name] for name in ranked if not self.entries[name].bundled]
        if own := [entry for entry in own if all(map(entry.same_language, best))]:
            best = [entry for entry in own if fits[entry.name] > fits[own[0].name] - _TIE]
        if len(best) > 1:
            raise RequestError(
                "ambiguous_model",
                f"the models {' and '.join(entry.name for entry in best)} fit this text equally."
                " Name one with -m (over HTTP, `model`)",
            )
        return best[0]
