import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from support import toy_corpus


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    (folder / "train.cupt").write_bytes(toy_corpus(200).encode())
    (folder / "dev.cupt").write_bytes(toy_corpus(150, seed=1).encode())
    return folder / "train.cupt", folder / "dev.cupt"


@pytest.fixture(scope="session")
def train(mwe_models, toy_files):
    def run(output, *options, **checks):
        command = ["train", "mumuls", toy_files[0], "-o", output, "--batch-tokens", 40, "--epochs", 1]
        return mwe_models(*command, "--dev", toy_files[1], "--device", "cpu", *options, **checks)

    return run


@pytest.fixture(scope="session")
def neural_model(tmp_path_factory, train):
    folder = tmp_path_factory.mktemp("models") / "toy-mumuls"
    train(folder, "--epochs", 2)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A BERT with random weights and 40 positions, whose subwords are letters."""
    folder, letters = tmp_path_factory.mktemp("encoder"), "abcdefghijklmnopqrstuvwxyzáó"
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    pieces = [*specials.values(), *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials).save_pretrained(folder)
    transformers.set_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=40,
        initializer_range=0.2,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder
