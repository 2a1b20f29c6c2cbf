"""A BiLSTM's scores for each edge and reading, by onnxruntime.

A model stores only weights. The graph is the one below, so a stranger's model can name no operator or file.
"""

import os
from typing import Annotated, Any, NamedTuple

import numpy as np

from mwe_models.corpus.batch import run_places
from mwe_models.corpus.lattice import Lattice
from mwe_models.crf.hashed import Choices
from mwe_models.crf.logspace import normalise
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Floats, Ints, kernel, leaf_kernel
from mwe_models.polish.context import EdgeContext
from mwe_models.polish.network_input import NetworkDesign, bags_of, part_keys, reading_weights, stretches_of
from mwe_models.polish.parts import TAG
from mwe_models.store import Arrays

# `kinds` has this name too, to offer a model without it.
PART = "network"
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
network (float[steps, stretches, width] bags, int32[stretches] lengths)
=> (float[steps, stretches, units] states)
<int64[3] side_by_side = {{0, 0, -1}}>
{{
    words = LayerNormalization(bags, norm_scale, norm_bias)
    lower = LSTM<{both_ways}>(words, input0, recurrent0, bias0, lengths)
    lower_turned = Transpose<perm = [0, 2, 1, 3]>(lower)
    lower_joined = Reshape(lower_turned, side_by_side)
    upper = LSTM<{both_ways}>(lower_joined, input1, recurrent1, bias1, lengths)
    upper_turned = Transpose<perm = [0, 2, 1, 3]>(upper)
    upper_joined = Reshape(upper_turned, side_by_side)
    both = Concat<axis = 2>(upper_joined, words)
    product = MatMul(both, output)
    sum = Add(product, output_bias)
    states = Relu(sum)
}}
"""
_IN_GRAPH = "norm_scale norm_bias input0 recurrent0 bias0 input1 recurrent1 bias1 output output_bias"
_STRETCHES_AT_ONCE, _LANES = 24, 16


class Opinion(NamedTuple):
    # Among the readings of its edge.
    probabilities: Annotated[Floats, "candidates"]
    # That it is on the path.
    log_odds: Annotated[Floats, "edges"]


class Network:
    """Feature f has the vector steps[f] * scales[f]. An unknown one has none."""

    def __init__(self, design: NetworkDesign, arrays: Arrays) -> None:
        self.design, self.arrays = design, arrays
        self._features, self._tag_parts = index_keys(arrays["keys"]), index_keys(arrays["tag_keys"])
        units, count = len(arrays["output_bias"]), len(arrays["keys"])
        shapes = {
            "steps": (count, len(arrays["norm_bias"])),
            "scales": (count,),
            "tag_vectors": (len(arrays["tag_keys"]), units),
            "edge_vector": (units,),
        }
        if units % _LANES or any(arrays[name].shape != shape for name, shape in shapes.items()):
            raise ValueError("its network's weights have the wrong shapes")
        self._steps, self._scales = arrays["steps"].astype(np.int8, copy=False), self._floats("scales")
        self._tag_vectors = np.vstack([self._floats("tag_vectors"), np.zeros(units, np.float32)])
        self._session = _session({name: self._floats(name) for name in _IN_GRAPH.split()})

    def opinion(self, lattice: Lattice, context: EdgeContext, choices: Choices) -> Opinion:
        own, starts, readings = bags_of(lattice, context, choices, self.design)
        rows = look_up(self._features, own), look_up(self._features, readings)
        bags = _summed(self._steps, self._scales, *rows, starts, reading_weights(starts))
        _, firsts, tags = np.unique(choices.parts[:, TAG], return_index=True, return_inverse=True)
        parts = look_up(self._tag_parts, part_keys(choices.parts[firsts], self.design.tag_parts))
        vectors = np.vstack([self._tag_vectors[parts].sum(axis=1), self._floats("edge_vector")])
        states = self._states(bags, stretches_of(lattice))
        return Opinion(*_scores(states, vectors, choices.starts, tags[choices.rows]))

    def _states(self, bags: Floats, starts: Ints) -> Annotated[Floats, "edges units"]:
        states = np.empty((len(bags), self._tag_vectors.shape[1]), np.float32)
        lengths = np.diff(starts)
        by_length = lengths.argsort(kind="stable")
        for first in range(0, len(lengths), _STRETCHES_AT_ONCE):
            some = by_length[first : first + _STRETCHES_AT_ONCE]
            edges, columns = run_places(starts, some), np.arange(len(some)).repeat(lengths[some])
            steps = edges - starts[some][columns]
            padded = np.zeros((lengths[some[-1]], len(some), bags.shape[1]), np.float32)
            padded[steps, columns] = bags[edges]
            [found] = self._session.run(None, {"bags": padded, "lengths": lengths[some].astype(np.int32)})
            states[edges] = found[steps, columns]
        return states

    def _floats(self, name: str) -> Floats:
        return self.arrays[name].astype(np.float32)


def _session(weights: Arrays) -> Any:
    # onnxruntime would report its use to its makers. It reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnx
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    both_ways = f'hidden_size = {weights["recurrent0"].shape[-1]}, direction = "bidirectional"'
    model = onnx.parser.parse_model(_GRAPH.format(both_ways=both_ways))
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in weights.items()
    )
    options = onnxruntime.SessionOptions()
    # A server has a worker for each core.
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_mem_pattern = False
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        bags = np.zeros((1, 1, len(weights["norm_bias"])), np.float32)
        session.run(None, {"bags": bags, "lengths": np.ones(1, np.int32)})
    except Exception as error:  # Its errors have no narrower base.
        raise ValueError(f"its network's weights do not fit together: {error}") from None
    return session


@kernel
def _summed(steps: Ints, scales: Floats, own: Ints, readings: Ints, starts: Ints, weights: Floats) -> Floats:
    bags = np.zeros((len(own), steps.shape[1]), np.float32)
    for edge in range(len(own)):
        for row in own[edge]:
            _add(bags, edge, steps, scales, row, np.float32(1))
        for reading in range(starts[edge], starts[edge + 1]):
            for row in readings[reading]:
                _add(bags, edge, steps, scales, row, weights[edge])
    return bags


@leaf_kernel
def _add(bags: Floats, edge: int, steps: Ints, scales: Floats, row: int, weight: np.float32) -> None:
    if row >= 0:
        scale, source, target = scales[row] * weight, np.uint64(row), np.uint64(edge)
        for at in range(steps.shape[1]):
            bags[target, at] += scale * np.float32(steps[source, at])


@kernel
def _scores(states: Floats, vectors: Floats, starts: Ints, tags: Ints) -> tuple[Floats, Floats]:
    """The last vector is the edge's own."""
    probabilities, log_odds = np.ones(len(tags)), np.empty(len(states))
    sums = np.empty(_LANES, np.float32)
    for edge in range(len(states)):
        log_odds[edge] = _product(states, edge, vectors, len(vectors) - 1, sums)
        if starts[edge + 1] - starts[edge] > 1:
            for candidate in range(starts[edge], starts[edge + 1]):
                probabilities[candidate] = _product(states, edge, vectors, tags[candidate], sums)
            normalise(probabilities, starts[edge], starts[edge + 1])
    return probabilities, log_odds


@leaf_kernel
def _product(states: Floats, edge: int, vectors: Floats, tag: int, sums: Floats) -> float:
    """In several sums side by side, which the processor adds at once."""
    sums[:] = 0
    for first in range(0, states.shape[1], _LANES):
        for lane in range(_LANES):
            at = np.uint64(first + lane)
            sums[lane] += states[np.uint64(edge), at] * vectors[np.uint64(tag), at]
    return sums.sum()
