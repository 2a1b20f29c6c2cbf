"""The network of `polish/network.py` in torch, to be trained."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mwe_models.neural.devices import to_host
from mwe_models.store import Arrays

_WIDTH, _HIDDEN, _UNITS, _DROPOUT = 96, 160, 160, 0.2
# From torch's order of the gates to ONNX's.
_GATES = [0, 3, 1, 2]


class Step(NamedTuple):
    """Stretches of one length. Edge e has the features rows[places[starts[e]:starts[e + 1]]]."""

    rows: Tensor
    places: Tensor
    starts: Tensor
    weights: Tensor
    # For each edge: the tags that it may have, its gold one or -1, and whether it is on the path or -1.
    offered: Tensor
    tags: Tensor
    on_path: Tensor


class MorphNetwork(nn.Module):
    def __init__(self, feature_count: int, tag_parts: Tensor) -> None:
        """Tag t has the parts tag_parts[t]."""
        super().__init__()
        self.features = nn.Embedding(feature_count, _WIDTH, sparse=True)
        self.norm = nn.LayerNorm(_WIDTH)
        self.lstm = nn.LSTM(_WIDTH, _HIDDEN, 2, dropout=_DROPOUT, bidirectional=True)
        self.output = nn.Linear(2 * _HIDDEN + _WIDTH, _UNITS)
        self.tags = nn.EmbeddingBag(int(tag_parts.max()) + 1, _UNITS, mode="sum")
        self.edge = nn.Linear(_UNITS, 1, bias=False)
        self.tag_parts = nn.Buffer(tag_parts)
        nn.init.normal_(self.features.weight, std=0.03)
        nn.init.normal_(self.tags.weight, std=0.02)

    def forward(self, step: Step, length: int, *, in_bfloat16: bool) -> Tensor:
        """The loss for an edge."""
        # Each distinct feature is looked up once, so that its gradient is one row.
        bags = functional.embedding_bag(
            step.places, self.features(step.rows), step.starts, mode="sum", per_sample_weights=step.weights
        )
        words = functional.dropout(self.norm(bags), _DROPOUT / 2, self.training)
        with torch.autocast(words.device.type, torch.bfloat16, in_bfloat16):
            context = (
                self.lstm(words.view(-1, length, _WIDTH).transpose(0, 1))[0].transpose(0, 1).flatten(0, 1)
            )
            context = functional.dropout(context, _DROPOUT, self.training)
            states = self.output(torch.cat([context, words.to(context.dtype)], dim=1)).relu()
            taught = step.tags >= 0
            scores = states[taught] @ self.tags(self.tag_parts).T
        scores = scores.float().masked_fill(~step.offered[taught], -torch.inf)
        on_path = functional.binary_cross_entropy_with_logits(
            self.edge(states.float())[:, 0], step.on_path.clamp(min=0), step.on_path >= 0, reduction="sum"
        )
        return (functional.cross_entropy(scores, step.tags[taught], reduction="sum") + on_path) / len(bags)

    def to_arrays(self, feature_count: int) -> Arrays:
        """With the first features, at a byte a weight."""
        own = {name: to_host(weights) for name, weights in self.named_parameters()}

        def both_ways(name: str, layer: int) -> np.ndarray:
            ways = np.stack([own[f"lstm.{name}_l{layer}{way}"] for way in ("", "_reverse")])
            return ways.reshape(2, len(_GATES), -1)[:, _GATES].reshape(ways.shape)

        arrays = {
            "norm_scale": own["norm.weight"],
            "norm_bias": own["norm.bias"],
            "output": own["output.weight"].T,
            "output_bias": own["output.bias"],
            "tag_vectors": own["tags.weight"],
            "edge_vector": own["edge.weight"][0],
        }
        for layer in range(self.lstm.num_layers):
            arrays[f"input{layer}"] = both_ways("weight_ih", layer)
            arrays[f"recurrent{layer}"] = both_ways("weight_hh", layer)
            arrays[f"bias{layer}"] = np.hstack([both_ways("bias_ih", layer), both_ways("bias_hh", layer)])
        features = own["features.weight"][:feature_count]
        scales = np.abs(features).max(axis=1) / 127
        return {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()} | {
            "steps": np.rint(features / scales[:, None]).astype(np.int8),
            "scales": scales,
        }
