"""The exact probability that a labelling has a given MWE: those words, and no other word joined to them.

The marginals give P(l | x, y) at every word, and the distribution is the product of these. A condition on
one MWE touches only its words and their neighbours; all other words sum to 1. So one backward pass, like
the inside pass but over those words alone, serves all the MWEs of a labelling in linear time.
"""

from typing import Annotated

import numpy as np

from mwe_models.crf.sentence import Structure
from mwe_models.jit import Floats, Ints, kernel
from mwe_models.mwe.scheme import BEGIN, INSIDE, OUTSIDE

Marginals = Annotated[Floats, "words x y label"]


@kernel
def on_tree(structure: Structure, marginals: Marginals, groups: Ints) -> Annotated[Floats, "words"]:
    """Each MWE's probability, at the word that starts it. `groups` is from `group_words`."""
    words, labels = len(groups), marginals.shape[3]
    # The probability that the condition holds for: w's descendants; w's later siblings, as children of
    # their parent's MWE; and w's later siblings, where w is at the top of its MWE.
    below = np.ones((words, labels))
    after_child = np.ones((words, labels, labels))
    after_top = np.ones((words, labels, labels))
    result = np.zeros(words)
    for visit in range(words - 1, -1, -1):
        w = structure.order[visit]
        parent, sibling = structure.x_words[w], structure.y_words[w]
        parent_group = groups[parent] if parent >= 0 else -1
        sibling_group = groups[sibling] if sibling >= 0 else -1
        if max(groups[w], parent_group, sibling_group) < 0:
            continue
        for p in range(labels):
            for s in range(labels):
                context = as_child = as_sibling = 0.0
                for l in range(labels):
                    joint = marginals[w, p, s, l]
                    context += joint
                    in_parents = groups[w] == parent_group
                    if (l == INSIDE) == in_parents:
                        as_child += joint * after_child[w, p, l] * (below[w, l] if in_parents else 1)
                    as_top = joint * below[w, l] * after_top[w, p, l]
                    in_siblings = groups[w] == sibling_group
                    if (l == INSIDE and p == OUTSIDE) == in_siblings:
                        as_sibling += as_top if in_siblings else joint
                    if groups[w] == w and (l == BEGIN or (l == INSIDE and p == OUTSIDE and s == OUTSIDE)):
                        result[w] += as_top
                if context == 0:
                    continue
                if parent_group >= 0 and sibling >= 0:
                    after_child[sibling, p, s] = as_child / context
                elif parent_group >= 0:
                    below[parent, p] = as_child / context
                if sibling_group >= 0 and sibling_group != parent_group:
                    after_top[sibling, p, s] = as_sibling / context
    return result


@kernel
def in_sequence(marginals: Marginals, labelling: Ints, groups: Ints) -> Annotated[Floats, "words"]:
    """As `on_tree`. An MWE is one run of labels, and then a word that does not continue it."""
    words, labels = len(groups), marginals.shape[3]
    after = np.ones((words, labels, labels))
    result = np.zeros(words)
    for w in range(words - 1, -1, -1):
        follows_mwe = w > 0 and groups[w - 1] >= 0
        if groups[w] < 0 and not follows_mwe:
            continue
        for x in range(labels):
            for y in range(labels):
                context = 0.0
                for l in range(labels):
                    context += marginals[w, x, y, l]
                as_labelled = marginals[w, x, y, labelling[w]] * after[w, y, labelling[w]]
                if groups[w] == w:
                    result[w] += as_labelled
                if follows_mwe and context > 0:
                    ends = marginals[w, x, y, OUTSIDE] + marginals[w, x, y, BEGIN]
                    after[w - 1, x, y] = (as_labelled if groups[w] == groups[w - 1] else ends) / context
    return result
