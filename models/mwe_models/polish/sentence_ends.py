"""What holds of sentence ends whatever the model says."""

import numpy as np

from mwe_models.corpus.lattice import GLUED, SPACED, Lattice, firsts_of_runs
from mwe_models.jit import Bools, Ints
from mwe_models.polish.windows import is_stop


def settle_ends(lattice: Lattice, windows: Lattice, path: Ints, predicted: Bools) -> Bools:
    """For each edge of the path, whether a sentence ends with it."""
    forms, spacing = lattice.form.select(path), lattice.spacing[path]
    stops, window_numbers = is_stop(forms), windows.edge_graphs[path]

    # The model takes a window's end for a paragraph's. It ends a sentence only at a full stop, or where
    # the window had no other end, so that no sentence grows without bound.
    last = np.roll(firsts_of_runs(window_numbers), -1)
    ends = predicted & ~last
    ends |= last & (stops | (np.bincount(window_numbers, ends) == 0)[window_numbers])

    # NKJP puts the full stop after a closing quotation mark, so the model has seldom seen one before it.
    closes = forms.map(frozenset('"”»’)').__contains__, np.bool_) & (spacing == GLUED)
    for mark in (np.flatnonzero(stops[:-2] & closes[1:-1] & (spacing[2:] == SPACED)) + 1).tolist():
        following = forms[mark + 1]
        ends[mark] |= forms[mark] != ")" and (following[0].isupper() or following in ('"', "„", "«"))
    # An end before closing marks moves to the last of them.
    places = np.flatnonzero(~np.append(closes[1:], False))
    moved = np.zeros_like(ends)
    moved[places[np.searchsorted(places, np.flatnonzero(ends))]] = True
    return moved
