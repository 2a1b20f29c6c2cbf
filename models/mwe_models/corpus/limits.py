"""How much a sentence or a graph may hold."""

import sys
from dataclasses import dataclass, fields

from mwe_common.errors import BulkError


@dataclass(frozen=True)
class Limits:
    """The defaults are far beyond real text, and keep memory within some hundreds of megabytes."""

    max_sentence_words: int = 10_000
    max_word_characters: int = 10_000
    max_graph_edges: int = 1_000_000
    max_node_edges: int = 40
    max_edge_readings: int = 2_000
    # Of a table or DAG that is read at once, and of a lattice that is built at once.
    max_lines: int = 1_000_000
    max_readings: int = 1_200_000

    def check_lines(self, lines: int) -> None:
        if lines > self.max_lines:
            raise BulkError(f"a sentence or graph is over the limit of {self.max_lines:,} lines")

    def check_readings(self, readings: int) -> None:
        if readings > self.max_readings:
            raise BulkError(f"a sentence or graph is over the limit of {self.max_readings:,} readings")

    def too_many_words(self, words: int) -> str:
        return (
            f"the sentence has {words:,} words; the limit max_sentence_words is {self.max_sentence_words:,}"
        )

    def too_many_characters(self, length: int) -> str:
        limit = self.max_word_characters
        return f"the word has {length:,} characters; the limit max_word_characters is {limit:,}"

    def too_many_edges(self, edges: int) -> str:
        return f"the graph has {edges:,} edges; the limit max_graph_edges is {self.max_graph_edges:,}"

    def too_many_at_node(self, edges: int) -> str:
        return f"{edges:,} edges meet at a node; the limit max_node_edges is {self.max_node_edges:,}"

    def too_many_readings(self, rows: int) -> str:
        return f"the edge has {rows:,} readings; the limit max_edge_readings is {self.max_edge_readings:,}"


# For training and scoring, which hold whole files.
NO_LIMITS = Limits(*(sys.maxsize for _ in fields(Limits)))
