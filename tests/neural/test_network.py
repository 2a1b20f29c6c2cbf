from itertools import product

import numpy as np
import pytest
import torch

from mwe_common.errors import UnavailableError
from mwe_models.corpus.batch import Mwe
from mwe_models.neural import embeddings
from mwe_models.neural.batching import Budget, Ragged, Windows, by_length
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.network import Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.pretrained_body import PretrainedBody
from mwe_models.neural.settings import Classifier, Embedding, Encoder, Labels, Layers, Pooling
from support import HEADER, sentence, table_of

MWES = [Mwe(0, (0, 2), "VID")]
SENTENCES = [
    ["zubas", "lez", "fóg"],
    ["a"],
    ["x" * 3000, "</s>", "\u200b", "_", "mek"],
    ["lampo", "vid"] * 70,
]
BATCH = table_of(
    HEADER + "".join(sentence(*(f"{form} {form} X 0 root *" for form in forms)) for forms in SENTENCES)
).batch
VARIANTS = [
    *(Layers(embedding, encoder=encoder) for embedding, encoder in product(Embedding, Encoder)),
    Layers(widest_filter=5, pooling=Pooling.AVERAGE, distance_bias=False),
    Layers(Embedding.CHAR_GRU, pooling=Pooling.AVERAGE),
]


@pytest.mark.parametrize(
    "layers", [*VARIANTS, None], ids=lambda layers: layers and f"{layers.embedding} {layers.encoder}"
)
def test_a_sentences_scores_do_not_depend_on_its_batch(layers, tiny_encoder):
    torch.manual_seed(0)
    body = (
        PaperBody.learn(layers, BATCH, np.arange(6), ["FORM", "UPOS"])
        if layers
        else PretrainedBody.fetch(str(tiny_encoder))
    )
    network = (
        Network(body, LabelScheme.learn(Labels.TRACKS, MWES), Classifier.CRF).eval().requires_grad_(False)
    )
    tokens = body.read(BATCH)

    together = network(tokens, np.arange(4), 10_000)

    assert together.is_word.sum(1).tolist() == [3, 1, 5, 140]
    for number, forms in enumerate(SENTENCES):
        [alone] = network(tokens, np.array([number]), 1).scores
        assert torch.allclose(together.scores[number, : len(forms)], alone, atol=1e-4)


def test_the_character_cnn_is_a_convolution_of_each_width():
    cnn, word = embeddings.CharacterCnn(9, 6, Pooling.MAX).requires_grad_(False), [3, 1, 4, 1, 5, 8, 2]
    letters = cnn.characters(torch.tensor([*word, 0, 0, 0, 0, 0])).T
    outputs = [
        torch.conv1d(letters, filters[..., :width])[:, : len(word)]
        for width, filters in enumerate(cnn.filters.weight.split(20), 2)
    ]

    vectors = cnn(Ragged.of([[7, 7], word, [6]]), np.arange(3))

    assert torch.allclose(vectors[1], torch.cat(outputs).relu().amax(1), atol=1e-5)


@pytest.mark.parametrize("length", range(1, 60, 3))
def test_every_word_has_a_window_with_context_on_both_sides(length):
    words = np.arange(length)
    firsts, lengths, [owners] = Windows.over(np.array([100]), np.array([length]), 16, 100 + words[None])

    before, after = 100 + words - firsts[owners], (firsts + lengths)[owners] - 101 - words

    assert lengths.max() <= 16
    assert (before >= np.minimum(words, 4)).all()
    assert (after >= np.minimum(length - 1 - words, 4)).all()


def test_batches_keep_to_the_budget_with_their_padding():
    batches = by_length(np.arange(6), np.array([3, 50, 4, 10, 9, 3]), 20)

    assert [batch.tolist() for batch in batches] == [[1], [3, 4], [2, 0, 5]]


def test_the_budget_halves_until_the_work_fits_in_memory():
    def work(max_tokens, room=300):
        if max_tokens > room:
            raise torch.OutOfMemoryError
        return max_tokens

    budget = Budget(1024)

    assert budget.run(work) == budget.max_tokens == 256
    with pytest.raises(UnavailableError, match="--device cpu"):
        budget.run(lambda max_tokens: work(max_tokens, room=0))
