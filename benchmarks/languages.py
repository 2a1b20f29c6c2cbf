"""How well each bundled model tells its own language from others, sentence by sentence.

python benchmarks/languages.py CORPORA
"""

import argparse
from pathlib import Path

from mwe_models.corpus.files import read_corpus
from mwe_models.pipeline.catalogue import discover
from mwe_models.pipeline.choice import Registry
from mwe_models.text.languages import Sample
from tables import table

OWN = {"en": "1.1/EN", "pl": "1.1/PL", "ga": "1.2/GA", "bg": "1.0/BG"}
LONG_WORDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    folder, samples = parser.parse_args().corpora / "parseme", {}
    for path in sorted([*folder.glob("*/*/test.cupt.xz"), *folder.glob("*/*/test.parsemetsv.xz")]):
        batch = read_corpus([path]).batch
        samples[path.parent.relative_to(folder).as_posix()] = Sample(batch.starts, batch.form)

    registry, rows = Registry.of(discover(None, [])), []
    for model, own in OWN.items():
        language = registry.language_of(registry.named(model))
        others = {
            name: language.foreign_sentences(sample)[sample.word_counts >= LONG_WORDS].mean()
            for name, sample in samples.items()
            if name[-2:] != own[-2:]
        }
        worst = min(others, key=others.__getitem__)
        shares = (
            language.foreign_sentences(samples[own]).mean(),
            sum(others.values()) / len(others),
            others[worst],
        )
        rows.append([f"`{model}`", *(f"{100 * share:.2f}" for share in shares), worst])
    table(["Left unannotated, %", "Its own", "Others, mean", "Others, least", "Which"], *rows)


if __name__ == "__main__":
    main()
