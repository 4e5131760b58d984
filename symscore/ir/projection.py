"""Orthogonal projection onto the directions in which a parameter's domain lets it move."""

from symscore.domains import Domain
from symscore.ir.graph import SQUARE, Graph, Node


def project(graph: Graph, domain: Domain, points: list[Node], vectors: list[Node]) -> list[Node]:
    """Project `vectors` at `points`; each has a node per scalar, vector or matrix of the value."""
    size = 1 if domain.size is None else domain.leading_shape[-1]
    return [
        projected
        for k in range(0, len(points), size)
        for projected in _project(graph, domain, points[k : k + size], vectors[k : k + size])
    ]


def _project(graph: Graph, domain: Domain, points: list[Node], vectors: list[Node]) -> list[Node]:
    if domain.kind == "Simplex":
        mean = graph.mul(graph.const(1 / len(vectors)), graph.add(*vectors))
        return [graph.subtract(vector, mean) for vector in vectors]
    if domain.kind in ("UnitVector", "Frame"):
        pairs = list(zip(points, vectors, strict=True))
        return [_along_frame(graph, pairs, *pair) for pair in pairs]
    if domain.ambient_axes < 2:
        return vectors
    matrix = graph.mul(graph.const(0.5), graph.add(vectors[0], graph.transpose(vectors[0])))
    if domain.kind == "Traceless":
        return [_without(graph, matrix, graph.delta())]
    if domain.kind == "UnitDeterminant":
        return [_without(graph, matrix, graph.node("inverse", points[0]))]
    return [matrix]


def _along_frame(graph: Graph, pairs: list[tuple[Node, Node]], point: Node, vector: Node) -> Node:
    """One row of V − sym(V Xᵀ) X."""
    normal = (
        graph.mul(graph.const(-0.5), graph.add(graph.dot(vector, x), graph.dot(v, point)), x)
        for x, v in pairs
    )
    return graph.add(vector, *normal)


def _without(graph: Graph, matrix: Node, normal: Node) -> Node:
    along, length = (graph.sum_over(graph.mul(x, normal), SQUARE) for x in (matrix, normal))
    return graph.subtract(matrix, graph.mul(along, graph.call("reciprocal", length), normal))
