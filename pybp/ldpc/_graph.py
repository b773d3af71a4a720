"""Finds the layers and circulants of a code, which the decoder works on."""

import numpy as np

from pybp._decoder_records import Graph
from pybp.ldpc._matrix import Array, owners
from pybp.ldpc.code import Code


def graph_of(code: Code, by_rows: bool = False) -> Graph:
    """The code's graph. Layers are single rows on request, or if H does not show circulants."""
    H = code.H
    rows, columns = H.shape
    z = 1 if by_rows else code.lifting
    places = np.arange(columns, dtype=np.int32)
    if z == 1:
        zeros = np.zeros(H.nnz, np.int32)
        return _graph(1, H.indptr, H.indices, zeros, zeros[:0], code.sent, code.shortened, places)

    if code.circulant_order is not None:
        places[code.circulant_order] = places.copy()
    layer, row = np.divmod(owners(H.indptr), z)
    block, position = np.divmod(places[H.indices], z)
    keys = layer.astype(np.int64) * columns + (block * z + (position - row) % z)
    # A circulant is named by its first or its last row: one with a gap still has the other.
    circulants = np.unique(keys[(row == 0) | (row == z - 1)])
    owner = np.searchsorted(circulants, keys)
    if len(circulants) * z > H.nnz + len(circulants) or not np.array_equal(
        np.append(circulants, -1)[owner], keys
    ):
        return graph_of(code, by_rows=True)
    present = np.zeros(len(circulants) * z, bool)
    present[owner * z + row] = True
    layer_starts = np.searchsorted(circulants, np.arange(rows // z + 1) * columns)
    blocks, shifts = np.divmod(circulants % columns, z)
    gaps = np.flatnonzero(~present)
    return _graph(
        z, layer_starts, blocks, shifts, gaps, places[code.sent], places[code.shortened], places
    )


def with_syndrome_bits(graph: Graph) -> Graph:
    """The graph of [H | I], which sends the new columns last.

    A word has the syndrome s just when it and s together satisfy these checks, so a decoder that
    is certain of s decodes towards it.
    """
    z, starts = graph.lifting, graph.layer_starts
    layers, columns = len(starts) - 1, len(graph.places)
    added = np.arange(columns, columns + layers * z)
    return _graph(
        z,
        starts + np.arange(layers + 1),
        np.insert(graph.blocks, starts[1:], columns // z + np.arange(layers)),
        np.insert(graph.shifts, starts[1:], 0),
        graph.gaps + z * owners(starts)[graph.gaps // z],
        np.append(graph.sent, added),
        graph.shortened,
        np.append(graph.places, added),
    )


def weight_count(code: Code, per: str) -> int:
    """How many scales an iteration has."""
    if per != "circulant":
        return code.H.nnz if per == "edge" else 1
    graph = graph_of(code)
    if graph.lifting == 1:
        raise ValueError(
            f"weights per circulant need a quasi-cyclic code with its lifting; got {code!r}"
        )
    return len(graph.blocks)


def weight_index(graph: Graph, per: str) -> Array:
    """The column of the weights for each circulant, or per edge for each (circulant, row)."""
    z, circulants = graph.lifting, len(graph.blocks)
    if per == "iteration":
        return np.zeros(circulants, np.int32)
    rows = np.arange(z)
    in_h = np.argsort(graph.places)[
        graph.blocks[:, None] * z + (rows + graph.shifts[:, None]) % z
    ] + (owners(graph.layer_starts).astype(np.int64)[:, None] * z + rows) * len(graph.places)
    # Gaps sort last. Their messages go nowhere, so any weight will do.
    in_h.flat[graph.gaps] = np.iinfo(np.int64).max
    keys = in_h.ravel() if per == "edge" else in_h.min(1)
    index = np.empty(len(keys), np.int32)
    index[np.argsort(keys, kind="stable")] = np.arange(len(keys))
    if per == "edge":
        index[graph.gaps] = 0
    return index


def _graph(lifting: int, *arrays: Array) -> Graph:
    return Graph(lifting, *(np.ascontiguousarray(array, np.int32) for array in arrays))
