"""What holds of sentence ends whatever the model says."""

import numpy as np

from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.lattice import GLUED, SPACED, Lattice, Tagging, firsts_of_runs
from mwe_models.jit import Bools
from mwe_models.polish.windows import is_stop

_VERBS = ["fin", "praet", "bedzie", "impt", "imps", "pred", "winien"]
_LONGEST_ATTRIBUTION = 4


def settle_ends(lattice: Lattice, windows: Lattice, tagging: Tagging) -> Bools:
    """For each edge of the path, whether a sentence ends with it."""
    path, predicted = tagging.path_edges, tagging.ends_sentence
    forms, spacing = lattice.form.select(path), lattice.spacing[path]
    stops, window_numbers = is_stop(forms), windows.edge_graphs[path]

    # The model takes a window's end for a paragraph's. It ends a sentence only at a full stop, or where
    # the window had no other end, so that no sentence grows without bound.
    last = np.roll(firsts_of_runs(window_numbers), -1)
    ends = predicted & ~last
    tags = tagging.tag.select(tagging.path)

    def is_a(*parts_of_speech: str) -> Bools:
        return tags.map(lambda tag: tag.partition(":")[0] in parts_of_speech, np.bool_)

    is_verb, is_noun = is_a(*_VERBS), is_a("subst")
    # An abbreviation's stop ends no sentence that has yet to have its verb: *W 2001 r. Sejm przyjął…*
    verbs_before, firsts = offsets_of(is_verb), np.flatnonzero(np.roll(ends | last, 1))
    before_noun = np.roll(is_noun | is_a("adj"), -1)
    doubtful = np.flatnonzero(ends & stops & np.roll(is_a("brev"), 1) & before_noun)
    openers = firsts[np.searchsorted(firsts, doubtful, "right") - 1]
    ends[doubtful[(verbs_before[doubtful] == verbs_before[openers]) & is_a("prep")[openers]]] = False
    ends |= last & (stops | (np.bincount(window_numbers, ends) == 0)[window_numbers])

    # NKJP puts the full stop after a closing quotation mark, so the model has seldom seen one before it.
    closes = forms.map(frozenset('"”»’)').__contains__, np.bool_) & (spacing == GLUED)
    for mark in (np.flatnonzero(stops[:-2] & closes[1:-1] & (spacing[2:] == SPACED)) + 1).tolist():
        following = forms[mark + 1]
        ends[mark] |= forms[mark] != ")" and (following[0].isupper() or following in ('"', "„", "«"))
        # It says who spoke: *„Koniec?” Omar zapytał.*
        clause = np.arange(mark + 1, min(mark + 1 + _LONGEST_ATTRIBUTION, len(path)))
        clause = clause[window_numbers[clause] == window_numbers[mark - 1]]
        is_name_and_verb = is_noun[mark + 1] and is_verb[clause[1:2]].any()
        if forms[mark - 1] in "?!" and is_name_and_verb and stops[clause].any():
            ends[mark - 1 : mark + 1] = False
    # An end before closing marks moves to the last of them.
    places = np.flatnonzero(~np.append(closes[1:], False))
    moved = np.zeros_like(ends)
    moved[places[np.searchsorted(places, np.flatnonzero(ends))]] = True
    return moved
