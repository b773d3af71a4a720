"""Measures of a Tanner graph: degree distributions and girth."""

import math
from typing import Any

import numpy as np

from pybp.ldpc._matrix import Array, Matrix

# Entries in one step of the search for cycles.
_SEARCH_SIZE = 2**22


def degree_distributions(H: Matrix, by_edge: bool) -> tuple[dict[int, float], dict[int, float]]:
    """The shares of nodes or edges by degree, for the columns and for the rows."""

    def shares(degrees: Array) -> dict[int, float]:
        counts = np.bincount(degrees)
        if by_edge:
            counts *= np.arange(len(counts))
        return {int(d): float(counts[d] / counts.sum()) for d in np.flatnonzero(counts)}

    return shares(np.bincount(H.indices, minlength=H.shape[1])), shares(np.diff(H.indptr))


def girth(H: Matrix) -> float:
    """Breadth-first from many rows at once: paths of length t that meet close a cycle of 2t."""
    import scipy.sparse

    steps: list[Any] = [H.astype(np.int32), H.T.tocsr().astype(np.int32)]
    sources = _rows_on_every_cycle(H)
    shortest = math.inf
    batch = 1
    while len(sources) and shortest > 4:
        chosen, sources = sources[:batch], sources[batch:]
        count = len(chosen)
        previous: Any = scipy.sparse.csr_matrix(
            (np.ones(count, np.int32), chosen, np.arange(count + 1)), (count, H.shape[0])
        )
        frontier, depth, largest = steps[0][chosen], 1, 1
        while frontier.nnz and 2 * (depth + 1) < shortest:
            paths = frontier @ steps[depth % 2]
            previous, frontier = frontier, paths - paths.multiply(previous)
            depth, largest = depth + 1, max(largest, paths.nnz)
            if frontier.nnz and frontier.data.max() > 1:
                shortest = 2 * depth
        batch = max(1, min(8 * batch, batch * _SEARCH_SIZE // largest))
    return shortest


def _rows_on_every_cycle(H: Matrix) -> Array:
    """The rows with an edge outside a spanning forest: no cycle avoids them all."""
    import scipy.sparse
    from scipy.sparse.csgraph import minimum_spanning_tree

    rows, nodes = H.shape[0], sum(H.shape)
    starts = np.pad(H.indptr, (0, H.shape[1]), "edge")
    graph = scipy.sparse.csr_matrix((np.ones(H.nnz), H.indices + rows, starts), (nodes, nodes))
    forest = minimum_spanning_tree(graph)
    in_forest = np.bincount(np.concatenate(forest.nonzero()), minlength=rows)[:rows]
    return np.flatnonzero(np.diff(H.indptr) > in_forest)
