"""How well the bundled and the non-commercial models tell their languages apart.

    python benchmarks/languages.py CORPORA

Spanish, Portuguese and Romanian have no test file, so their text is what their models learnt from.
"""

import argparse
from contextlib import suppress
from pathlib import Path
from statistics import mean

import numpy as np

from mwe_common.errors import ModelError
from mwe_models.corpus.batch import offsets_of, run_places
from mwe_models.corpus.files import read_corpus
from mwe_models.pipeline.catalogue import discover
from mwe_models.pipeline.choice import Registry
from mwe_models.text.languages import Sample
from tables import table

NONCOMMERCIAL = Path(__file__).parents[1] / "models/noncommercial/mwe_noncommercial"
LONG_WORDS, SENTENCES, TRIES = 10, 500, 100


def part_of(sample: Sample, sentences: np.ndarray) -> Sample:
    starts = offsets_of(np.diff(sample.starts)[sentences])
    return Sample(starts, sample.forms.select(run_places(sample.starts, sentences)))


def sample_of(corpora: Path, language: str) -> Sample:
    folder = max(corpora.glob(f"parseme/1.*/{language.upper()}"))
    path = next(path for split in ("test", "dev", "train") for path in folder.glob(f"{split}.*"))
    batch = read_corpus([path]).batch
    return part_of(Sample(batch.starts, batch.form), np.arange(min(batch.sentence_count, SENTENCES)))


def chosen(registry: Registry, sample: Sample) -> str | None:
    with suppress(ModelError):
        return getattr(registry.choose([sample], may_be_slight=False), "name", None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora, registry = parser.parse_args().corpora, Registry.of(discover(NONCOMMERCIAL, []))
    names = [name for name, model in registry.entries.items() if model.kind.is_choosable]
    samples, rows = {name: sample_of(corpora, name) for name in names}, {}
    for name, own in samples.items():
        language, long = (
            registry.language_of(registry.named(name)),
            np.flatnonzero(own.word_counts >= LONG_WORDS),
        )
        alone = [chosen(registry, part_of(own, long[at : at + 1])) for at in range(min(TRIES, len(long)))]
        others = (sample for other, sample in samples.items() if other != name)
        rows[name] = [
            chosen(registry, own) == name,
            mean(each == name for each in alone),
            mean(each not in (name, None) for each in alone),
            language.foreign_sentences(own).mean(),
            mean(language.foreign_sentences(each)[each.word_counts >= LONG_WORDS].mean() for each in others),
        ]
    titles = {
        "A file gets its model": min,
        "A sentence alone gets its model": min,
        "A sentence alone gets another": max,
        "A model leaves a sentence of its own unannotated": max,
        "A model leaves one of another language unannotated": min,
    }
    lines = []
    for at, (title, worst_of) in enumerate(titles.items()):
        shares = {name: 100 * float(row[at]) for name, row in rows.items()}
        worst = worst_of(shares, key=shares.__getitem__)
        lines.append([title, f"{mean(shares.values()):.1f}", f"{shares[worst]:.1f} (`{worst}`)"])
    table([f"{len(names)} languages, %", "Mean", "Worst"], *lines)


if __name__ == "__main__":
    main()
