"""The paper's three encoders. Each maps [sentences, words, size] to the same shape, and ignores padding."""

from typing import Annotated

import torch
from torch import Tensor, nn
from torch.nn import functional

from mwe_models.neural.settings import Encoder, Layers

# The paper's 0.8 is the probability of keeping.
DROPOUT = 0.2
_DEPTH, _FILTER_WIDTH, _HEADS, _FEED_FORWARD_SIZE = 3, 3, 10, 450
# Words further apart than this share one bias.
_FARTHEST = 16

Vectors = Annotated[Tensor, "sequences positions size"]
Mask = Annotated[Tensor, "sequences positions"]


def build(layers: Layers, size: int) -> nn.Module:
    if layers.encoder == Encoder.BILSTM:
        return BiRnn(nn.LSTM, size)
    if layers.encoder == Encoder.CONVOLUTION:
        return DeepConvolution(size)
    return SelfAttention(size, distance_bias=layers.distance_bias)


class BiRnn(nn.Module):
    """Two RNNs rather than one over packed sequences, which has no fused kernel on the CPU."""

    def __init__(self, cell: type[nn.LSTM | nn.GRU], size: int) -> None:
        super().__init__()
        self.onward, self.back = (cell(size, size // 2, batch_first=True) for _ in range(2))

    def forward(self, vectors: Vectors, is_real: Mask) -> Vectors:
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        # Each sequence reversed, with its padding still last.
        places = rows, is_real.sum(1, keepdim=True) - is_real.cumsum(1)
        with torch.autocast(vectors.device.type, enabled=False):
            vectors = vectors.float()
            return torch.cat([self.onward(vectors)[0], self.back(vectors[places])[0][places]], 2)


class DeepConvolution(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(_FILTER_WIDTH * size, 2 * size) for _ in range(_DEPTH))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, vectors: Vectors, is_real: Mask) -> Vectors:
        vectors, margin = vectors + _positions(vectors), _FILTER_WIDTH // 2
        for filters in self.filters:
            inputs = functional.pad(self.dropout(vectors) * is_real[..., None], (0, 0, margin, margin))
            shifted = [inputs[:, shift : shift + vectors.shape[1]] for shift in range(_FILTER_WIDTH)]
            vectors = (vectors + functional.glu(filters(torch.cat(shifted, 2)))) * 0.5**0.5
        return vectors


class SelfAttention(nn.Module):
    """With `distance_bias` each head starts on near words, which positions alone are slow to teach."""

    def __init__(self, size: int, *, distance_bias: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_AttentionLayer(size) for _ in range(_DEPTH))
        self.by_distance = None
        if distance_bias:
            # Heads come in pairs, centred on the previous word and the next, and ever wider.
            heads = torch.arange(_HEADS)[:, None]
            distances = (torch.arange(-_FARTHEST, _FARTHEST + 1) - (heads % 2 * 2 - 1)).abs()
            self.by_distance = nn.Parameter(-4 * distances / 2.5 ** (heads // 2))

    def forward(self, vectors: Vectors, is_real: Mask) -> Vectors:
        bias = torch.where(is_real, 0.0, -torch.inf)[:, None, None]
        if self.by_distance is None:
            vectors = vectors + _positions(vectors)
        else:
            places = torch.arange(vectors.shape[1], device=vectors.device)
            bias = (
                bias
                + self.by_distance[:, (places - places[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]
            )
        for layer in self.layers:
            vectors = layer(vectors, bias)
        return vectors


class _AttentionLayer(nn.Module):
    """torch's own layer reads a bias as a yes-or-no mask on its fast path."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project, self.merge = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.feed_forward = nn.Sequential(
            nn.Linear(size, _FEED_FORWARD_SIZE), nn.ReLU(), nn.Linear(_FEED_FORWARD_SIZE, size)
        )
        self.attended_norm, self.output_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, vectors: Vectors, bias: Tensor) -> Vectors:
        queries, keys, values = (
            self.project(vectors).float().unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        # Heads this small are faster in float32.
        with torch.autocast(vectors.device.type, enabled=False):
            attended = functional.scaled_dot_product_attention(queries, keys, values, bias)
        vectors = self.attended_norm(vectors + self.dropout(self.merge(attended.transpose(1, 2).flatten(2))))
        return self.output_norm(vectors + self.dropout(self.feed_forward(vectors)))


def _positions(vectors: Vectors) -> Annotated[Tensor, "positions size"]:
    """The sinusoids of Vaswani et al. (2017)."""
    _, length, size = vectors.shape
    rates = 10_000 ** -(torch.arange(0, size, 2, device=vectors.device) / size)
    angles = torch.arange(length, device=vectors.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], 1)
