"""The paper's three encoders. Each maps [sentences, words, size] to the same shape, and ignores padding."""

from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mwe_models.neural.settings import Encoder, Layers

# The paper's 0.8 is the probability of keeping.
_DROPOUT = 0.2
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


class Dropout(nn.Module):
    """On a CPU torch draws a number for each element, which takes four times as long as a byte for each."""

    def forward(self, vectors: Tensor) -> Tensor:
        if not self.training or vectors.is_cuda:
            return functional.dropout(vectors, _DROPOUT, self.training)
        draws = torch.empty(vectors.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).numpy()
        dropped = round(256 * _DROPOUT)
        is_kept = draws.view(np.uint8)[: vectors.numel()].reshape(vectors.shape) >= dropped
        return vectors * torch.from_numpy(is_kept * np.float32(256 / (256 - dropped)))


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
        self.dropout = Dropout()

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
        rows, length = is_real.shape
        bias = torch.where(is_real, 0.0, -torch.inf)[:, None, :, None]
        if self.by_distance is None:
            vectors = vectors + _positions(vectors)
        else:
            distances = torch.arange(_FARTHEST + 1 - length, _FARTHEST + length, device=vectors.device)
            line = functional.embedding(distances.clamp(0, 2 * _FARTHEST), self.by_distance.T)
            bias = bias + line.T.unfold(1, length, 1).flip(2)
        bias, vectors = bias.expand(rows, _HEADS, -1, -1).flatten(0, 1), vectors.flatten(0, 1)
        for layer in self.layers:
            vectors = layer(vectors, bias)
        return vectors.view(rows, length, -1)


class _AttentionLayer(nn.Module):
    """Written out, since torch's fused attention is slower for heads this small."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project, self.merge = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.feed_forward = nn.Sequential(
            nn.Linear(size, _FEED_FORWARD_SIZE), nn.ReLU(inplace=True), nn.Linear(_FEED_FORWARD_SIZE, size)
        )
        self.attended_norm, self.output_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.dropout = Dropout()

    def forward(
        self,
        vectors: Annotated[Tensor, "rows*positions size"],
        bias: Annotated[Tensor, "rows*heads keys queries"],
    ) -> Tensor:
        length, size = bias.shape[1], vectors.shape[1]
        # With the positions last, products and softmax run along the longest side.
        by_position = self.project(vectors).float().view(-1, length, 3, size).permute(2, 0, 3, 1)
        queries, keys, values = by_position.reshape(3, len(bias), -1, length).unbind()
        # Heads this small are faster in float32.
        with torch.autocast(vectors.device.type, enabled=False):
            weights = torch.baddbmm(bias, keys.mT, queries, alpha=(size // _HEADS) ** -0.5).softmax(1)
            attended = values.bmm(weights).view(-1, size, length).mT.reshape(-1, size)
        vectors = self.attended_norm(vectors + self.dropout(self.merge(attended)))
        return self.output_norm(vectors + self.dropout(self.feed_forward(vectors)))


def _positions(vectors: Vectors) -> Annotated[Tensor, "positions size"]:
    """The sinusoids of Vaswani et al. (2017)."""
    _, length, size = vectors.shape
    rates = 10_000 ** -(torch.arange(0, size, 2, device=vectors.device) / size)
    angles = torch.arange(length, device=vectors.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], 1)
