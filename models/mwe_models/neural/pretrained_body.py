"""A pretrained transformer encoder in place of the paper's first two layers. It reads forms only."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from mwe_common.errors import ModelError
from mwe_models.corpus.batch import Batch, offsets_of, run_places
from mwe_models.corpus.folding import composed
from mwe_models.jit import Bools
from mwe_models.neural.batching import Padded, Ragged, Tokens
from mwe_models.neural.devices import to_device
from mwe_models.neural.network import Body

_LONGEST_WINDOW = 256
_MOST_SUBWORDS = 12
_DROPOUT = 0.1

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class _Specials(NamedTuple):
    first: int
    last: int
    unknown: int


class PretrainedBody(Body):
    encoder: transformers.PreTrainedModel
    is_large = True

    def __init__(
        self, encoder: transformers.PreTrainedModel, tokenizer: Tokenizer, specials: _Specials
    ) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.specials = encoder, tokenizer, specials
        self.columns, self.size = ["FORM"], encoder.config.hidden_size
        # Two positions go to the special tokens, and RoBERTa keeps two more for itself.
        self.window = min(_LONGEST_WINDOW, encoder.config.max_position_embeddings - 4)
        self.dropout = nn.Dropout(_DROPOUT)
        # They are most of a multilingual model, and a corpus has too few of them to tune.
        encoder.get_input_embeddings().requires_grad_(False)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_SUBWORDS)
        # A word that reads `</s>` is text.
        tokenizer.encode_special_tokens = True

    @classmethod
    def fetch(cls, name: str) -> Self:
        """By hub name or folder. Code that comes with a model is never run."""
        if name.startswith((".", "/")) and not Path(name).is_dir():
            raise ModelError(f"{name}: cannot load the encoder: there is no such folder")
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            encoder = transformers.AutoModel.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: cannot load the encoder: {str(error).splitlines()[0]}") from None
        specials = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
        if None in specials or encoder.config.is_encoder_decoder or not tokenizer.is_fast:
            raise ModelError(
                f"{name}: expected an encoder of the BERT or RoBERTa kind, with its tokenizer.json"
            )
        return cls(encoder, tokenizer.backend_tokenizer, _Specials(*specials))

    @classmethod
    def from_description(cls, description: bytes) -> Self:
        config, tokenizer, specials = json.loads(description)
        # These could name code to download.
        config = {
            key: value
            for key, value in config.items()
            if not key.startswith("_") and key != "auto_map" and "implementation" not in key
        }
        encoder = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(**config), trust_remote_code=False
        )
        return cls(encoder, Tokenizer.from_str(tokenizer), _Specials(*specials))

    def describe(self) -> bytes:
        return json.dumps(
            [self.encoder.config.to_diff_dict(), self.tokenizer.to_str(), self.specials]
        ).encode()

    def shared(self) -> list[object]:
        """A copy would forget `encode_special_tokens`."""
        return [self.tokenizer]

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        return {}

    def read(self, batch: Batch) -> Tokens:
        forms = list(map(str.strip, map(composed, batch.form.values)))
        encoded = self.tokenizer.encode_batch_fast(forms, add_special_tokens=False)
        starts, subwords = Ragged.of([each.ids or [self.specials.unknown] for each in encoded])
        word_tokens = offsets_of(np.diff(starts)[batch.form.ids])
        return Tokens(batch.starts, word_tokens, subwords[run_places(starts, batch.form.ids), None], [])

    def forward(self, tokens: Tokens, batches: list[Padded], max_tokens: int) -> Iterator[Tensor]:
        device, (first, last, _) = next(self.parameters()).device, self.specials
        for places, is_real in batches:
            ids = np.pad(
                np.where(is_real, tokens.ids[places, 0], last), ((0, 0), (1, 1)), constant_values=last
            )
            ids[:, 0] = first
            mask = np.pad(is_real, ((0, 0), (2, 0)), constant_values=True)
            encoded = self.encoder(input_ids=to_device(ids, device), attention_mask=to_device(mask, device))
            yield self.dropout(encoded.last_hidden_state[:, 1:-1])
