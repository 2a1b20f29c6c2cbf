"""A learnt front end as a part of a model's folder. Its design is among the manifest's settings."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from mwe_models.crf.hashed import HashedWeights
from mwe_models.store import Arrays, ModelFolder, packed, unpacked
from mwe_models.text.design import FrontEndDesign
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.lemmas import Edit, Lemmatiser
from mwe_models.text.lexicon import Analyser, Lexicon
from mwe_models.text.multiword import Rule, Rules, Ways
from mwe_models.text.softmax import Softmax, without_lesser
from mwe_models.text.splitting import Splitter
from mwe_models.text.tagger import WordTagger
from mwe_models.vocabulary import Vocabulary

PART = "front_end"


class _Strings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    edits: list[Edit]
    productive: list[list[int]]
    has_plain_marks: bool
    rules: list[tuple[Rule, list[str]]]


def to_arrays(front_end: FrontEnd) -> Arrays:
    splitter, tagger = front_end.splitter, front_end.tagger
    assert tagger
    lemmatiser = tagger.lemmatiser
    strings = _Strings(
        edits=lemmatiser.edits,
        productive=lemmatiser.productive,
        has_plain_marks=lemmatiser.has_plain_marks,
        rules=tagger.ways.rules.rules,
    )
    models = {
        "ends": splitter.ends,
        "joints": splitter.joints,
        "ways": tagger.ways.model,
        "guesser": tagger.analyser.guesser,
        "lemmas": lemmatiser.model,
    }
    return packed(
        {name: model.weights.to_arrays() for name, model in models.items() if model}
        | {
            "readings": tagger.weights.to_arrays(),
            "vocabulary": splitter.known.to_arrays(),
            "lexicon": tagger.analyser.lexicon.arrays,
            "edits": {"keys": lemmatiser.keys, "numbers": lemmatiser.key_edits},
            "strings": {"json": np.frombuffer(strings.model_dump_json().encode(), np.uint8)},
        }
    )


def load(folder: ModelFolder) -> FrontEnd | None:
    """None if the model has learnt none."""
    if PART not in folder.manifest.settings:
        return None
    design, pieces = (
        FrontEndDesign.model_validate(folder.manifest.settings[PART]),
        unpacked(folder.read(PART)),
    )
    strings, dictionary = _Strings.model_validate_json(pieces["strings"]["json"].tobytes()), design.dictionary

    def model(name: str) -> Softmax:
        return Softmax(without_lesser(design.templates[name]), HashedWeights.from_arrays(pieces[name]))

    lexicon = Lexicon(pieces["lexicon"], len(design.tags))
    lexicon.check()
    lemmatiser = Lemmatiser(
        strings.edits,
        pieces["edits"]["keys"],
        pieces["edits"]["numbers"],
        strings.productive,
        model("lemmas"),
        strings.has_plain_marks,
        lexicon,
        dictionary,
    )
    tagger = WordTagger(
        design,
        Analyser(lexicon, model("guesser"), dictionary),
        Ways(Rules(strings.rules), model("ways"), lexicon, dictionary),
        HashedWeights.from_arrays(pieces["readings"]),
        lemmatiser,
    )
    ends, joints = (model(name) if name in pieces else None for name in ("ends", "joints"))
    return FrontEnd(
        Splitter(design.language, dictionary, Vocabulary(**pieces["vocabulary"]), ends, joints), tagger
    )
