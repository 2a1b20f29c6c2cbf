from itertools import product

import numpy as np
import pytest
import torch

from mwe_common.errors import UnavailableError
from mwe_models.corpus.batch import Mwe, offsets_of
from mwe_models.neural import embeddings, encoders, spelling
from mwe_models.neural.batching import Budget, Ragged, Tokens, Windows, by_length
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.network import Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.pretrained_body import PretrainedBody
from mwe_models.neural.settings import Classifier, Embedding, Encoder, Labels, Layers, Pooling
from mwe_models.neural.tagger import BATCH_TOKENS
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
    alone = [network(tokens, np.array([number]), 1) for number in range(4)]

    assert list(map(len, alone)) == [3, 1, 5, 140]
    assert torch.allclose(together, torch.cat(alone), atol=1e-4)


def test_characters_are_spelt_between_two_marks_and_a_long_word_by_its_ends():
    speller = spelling.ByCharacter([spelling.START, spelling.END, "a", "ż", "😀"])

    starts, symbols = speller.spell(["aż", "", "😀😁\0", "a" * 16 + "😀" * 9 + "ż" * 16, "a" * 20])

    assert [row.tolist() for row in np.split(symbols, starts[1:-1])] == [
        [1, 3, 4, 2],
        [1, 2],
        [1, 5, 0, 0, 2],
        [1, *[3] * 16, *[4] * 16, 2],
        [1, *[3] * 20, 2],
    ]


def test_dropout_drops_a_fifth_and_keeps_the_mean():
    torch.manual_seed(0)

    dropped = encoders.Dropout()(torch.ones(333, 301))

    assert (dropped == 0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.005)


def operations_of(work):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        work()
    return sum(event.cpu_parent is None for event in profile.events())


def test_torch_does_no_more_operations_for_longer_sentences():
    def of_a_step(length):
        batch = table_of(HEADER + sentence(*["a a X 0 root *"] * length) * 3).batch
        body = PaperBody.learn(Layers(), batch, np.arange(length), ["FORM"])
        network = Network(body, LabelScheme.learn(Labels.TRACKS, MWES), Classifier.CRF)
        tokens, labels = body.read(batch), np.zeros(batch.word_count, np.int64)
        return operations_of(lambda: network.loss(tokens, np.arange(3), 1000, labels).backward())

    assert of_a_step(120) == of_a_step(5)


def test_the_character_cnn_is_a_convolution_of_each_width():
    cnn, word = embeddings.CharacterCnn(9, 6, Pooling.MAX).requires_grad_(False), [3, 1, 4, 1, 5, 8, 2]
    letters = cnn.characters(torch.tensor([*word, 0, 0, 0, 0, 0])).T
    outputs = [
        torch.conv1d(letters, filters[..., :width])[:, : len(word)]
        for width, filters in enumerate(cnn.filters.weight.split(20), 2)
    ]

    vectors = cnn(Ragged.of([[7, 7], word, [6]]), np.arange(3))

    assert torch.allclose(vectors[1], torch.cat(outputs).relu().amax(1), atol=1e-5)


def tokens_of(lengths):
    return Tokens(offsets_of(lengths), np.arange(sum(lengths) + 1), np.zeros((sum(lengths), 1)), [])


@pytest.mark.parametrize("device", BATCH_TOKENS)
@pytest.mark.parametrize("sentences", [2000, 20_000])
def test_padding_is_at_most_15_percent_and_every_word_has_its_place(device, sentences):
    lengths = np.random.default_rng(0).lognormal(2.8, 0.65, sentences).astype(int) + 1

    batches, places = Windows.over(tokens_of(lengths), np.arange(sentences), 128).in_batches(
        BATCH_TOKENS[device]
    )

    every = np.concatenate([batch.places.ravel() for batch in batches])
    assert (every[places] == np.arange(lengths.sum())).all()
    assert len(every) <= 1.15 * lengths.sum()
    assert max(batch.places.size for batch in batches) <= BATCH_TOKENS[device]


@pytest.mark.parametrize("length", range(1, 60, 3))
def test_every_word_has_a_window_with_context_on_both_sides(length):
    words = np.arange(length)
    firsts, lengths, owners, before = Windows.over(tokens_of([100, length]), np.array([1]), 16)

    after = lengths[owners] - 1 - before

    assert (firsts[owners] + before == 100 + words).all()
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


def test_a_copy_reads_a_special_token_as_text_too(tiny_encoder):
    body = PretrainedBody.fetch(str(tiny_encoder))
    network = Network(body, LabelScheme.learn(Labels.TRACKS, MWES), Classifier.CRF)
    batch = table_of(HEADER + sentence("[SEP] a X 0 root *")).batch

    assert body.specials.last not in network.copy_on(network.device).body.read(batch).ids
