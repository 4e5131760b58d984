"""One kernel's statements, in the sections that its template lays out."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import dropwhile

from symscore.codegen.calls import call_lines
from symscore.codegen.expressions import length
from symscore.codegen.loops import LoopNest
from symscore.codegen.schedule import Stage, Step, loop_axes, schedule
from symscore.codegen.variables import Table, Variables
from symscore.ir.graph import ELEMENTWISE, ROWS, SQUARE, Node, in_order
from symscore.ir.programs import Program

# Rows in a tile: few enough to stay in the cache. OpenBLAS skips its packing below 10⁶ products.
_BLAS_TILE = "min(96, 10**6 // (8 * d * d) * 8) if 40 <= d <= 125 else _TILE"
_LOOP_TILE = "max(16, min(_TILE, 2048 // d))"
_MATRIX_TILE = "max(1, min(_TILE, 32768 // (d * d)))"


@dataclass(frozen=True)
class Kernel:
    name: str
    inputs: list[str]
    buffers: list[str]
    before: list[str]
    accumulators: list[str]
    per_row: list[str]
    after: list[str]
    tile: str
    rows_width: str
    sums_width: str
    operations: int
    calls_blas: bool


def write_kernel(
    name: str,
    program: Program,
    d: int | None,
    tables: dict[Table, str],
    arguments: Mapping[str, str],
) -> Kernel:
    plan = schedule(program.stores)
    variables = Variables(plan, d, tables, arguments)
    inputs = variables.unpacking()
    kept = [x for step in plan.steps for x in step.nodes if x in plan.kept]
    summed = [x for x in kept if (x.op, x.data) == ("sum", ROWS)]
    arrays = [x for x in kept if x.axes and x.op not in ("inverse", "pack")]
    row_steps = [step for step in plan.steps if step.stage == Stage.PER_ROW]
    has_vectors = any(step.axes & SQUARE for step in row_steps)
    calls_blas = any(step.is_call for step in row_steps)
    tile = _tile([x for x in arrays if x.axes & ROWS], has_vectors, calls_blas)
    # With the other tiles a kernel has too little work to hide the wait for memory behind.
    ahead = _prefetches(row_steps) if tile in ("_TILE", _BLAS_TILE) else {}
    sections: dict[Stage, list[str]] = {stage: [] for stage in Stage}
    for step in plan.steps:
        sections[step.stage] += ahead.get(step.nodes[0], []) + _lines(step, variables)
    return Kernel(
        name,
        inputs,
        [variables.allocation(x) for x in arrays if x not in summed],
        sections[Stage.BEFORE],
        [variables.allocation(x) for x in summed],
        sections[Stage.PER_ROW],
        sections[Stage.AFTER],
        tile,
        length(program.rows, d),
        length(program.sums, d),
        sum(x.op in (*ELEMENTWISE, "sum") and bool(loop_axes(x) & ROWS) for x in plan.uses),
        calls_blas,
    )


def _lines(step: Step, variables: Variables) -> list[str]:
    if step.is_call:
        return call_lines(step.nodes[0], variables)
    return LoopNest(step, variables).lines()


def _prefetches(row_steps: list[Step]) -> dict[Node, list[str]]:
    """Each loop after a tile is read, known by its first node, asks for a share of the next."""
    later = list(dropwhile(lambda step: not _reads_z(step), row_steps))[1:]
    loops = [step for step in later if not step.is_call]
    share = f"tile // {len(loops)}" if len(loops) > 1 else "tile"
    return {
        step.nodes[0]: [f"_prefetch(z, start + tile{f' + {k} * {share}' * bool(k)}, {share})"]
        for k, step in enumerate(loops)
    }


def _reads_z(step: Step) -> bool:
    return any(x.op == "input" and x.data.array == "z" for x in in_order(step.nodes))


def _tile(buffers: list[Node], has_vectors: bool, calls_blas: bool) -> str:
    if any(x.axes & SQUARE == SQUARE for x in buffers):
        return _MATRIX_TILE
    if not buffers and not calls_blas:
        return "size"
    if calls_blas:
        return _BLAS_TILE
    return _LOOP_TILE if has_vectors else "_TILE"
