"""The bundled `en` from raw text: on the PARSEME test set, and on model-labelled sentences of our own.

    python benchmarks/english.py CORPORA

Ours are short and few. Models also wrote `en`'s own sentences and lexicon, so those figures are optimistic.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import mwe_models
from mwe_models.corpus.batch import Mwe
from mwe_models.scoring.parseme import Score, mwe_based
from raw_text import score_from_text
from tables import table

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from labelled import labelled_sentences


def own_score(tagger: mwe_models.Pipeline, path: Path, *, listed: bool = False) -> Score:
    """If they are `listed`, the user's lexicon has all the file's MWEs, as they are inflected there."""
    gold, found, lexicon = [], [], {}
    sentences = list(labelled_sentences(path))
    for number, (text, codes) in enumerate(sentences):
        ends = defaultdict(list)
        for end, code in codes.items():
            ends[code].append(end)
        gold += [Mwe(number, tuple(some), "") for some in ends.values()]
        lexicon |= {
            " ".join(text[:end].split()[-1].strip('"') for end in some): "VID" for some in ends.values()
        }
    for number, (text, _) in enumerate(sentences):
        [sentence] = tagger.tag(text=text, by_line=True, lexicon=lexicon if listed else {}).sentences
        found += [Mwe(number, tuple(end for _, end in mwe.spans), "") for mwe in sentence.mwes]
    return mwe_based(gold, found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    test, english = parser.parse_args().corpora / "parseme/1.1/EN/test.cupt.xz", mwe_models.load("en")
    own = Path(__file__).parent / "english"
    scores = {
        "PARSEME 1.1 test": score_from_text(english, "en", test),
        "Our everyday sentences": own_score(english, own / "everyday.txt"),
        "Our fiction": own_score(english, own / "fiction.txt"),
        "Our fiction, with its MWEs in `--lexicon`": own_score(english, own / "fiction.txt", listed=True),
    }
    table(
        ["`en` from raw text", "MWEs", "P", "R", "F1"],
        *(
            [name, str(each.gold), *(f"{100 * rate:.1f}" for rate in each.rates().values())]
            for name, each in scores.items()
        ),
    )
