"""The statements of a step that BLAS or LAPACK computes."""

from symscore.codegen.expressions import number
from symscore.codegen.loops import indent
from symscore.codegen.schedule import blas_operands
from symscore.codegen.variables import Variables
from symscore.ir.graph import ROWS, SQUARE, Node, is_symmetric


def call_lines(node: Node, variables: Variables) -> list[str]:
    name = variables.name(node)

    def operand(x: Node, row: str = ":count", turned: bool = False) -> str:
        if x.op == "transpose":
            return operand(x.args[0], row, turned != (x.axes & SQUARE == SQUARE))
        if x.op == "const":
            return number(x.data).text
        if x.op == "entry":
            return f"{operand(x.args[0])}[{', '.join(map(str, x.data))}]"
        text = "np.eye(d)" if x.op == "delta" else variables.name(x)
        # BLAS is quickest with no transposition, and a symmetric matrix needs none.
        turned = turned and not is_symmetric(x)
        return text + f"[{row}]" * bool(x.axes & ROWS and x.op != "input") + ".T" * turned

    if pair := blas_operands(node):
        first, vectors = operand(pair[0], turned=True), operand(pair[1])
        if node.data == ROWS:
            return [f"_gemm({first}, {vectors}, {name}, 1.0)"]
        return [f"_gemm({vectors}, {first}, {name}[:count], 0.0)"]
    args = [operand(x, "r") for x in node.args]
    match node.op:
        case "matmul" if node.axes & ROWS:
            return [
                "for r in range(count):",
                *indent([f"_gemm({args[0]}, {args[1]}, {name}[r], 0.0)"]),
            ]
        case "matmul":
            return [f"_gemm({args[0]}, {args[1]}, {name}, 0.0)"]
        case "pack":
            return [f"{name} = np.array([{', '.join(args)}]).reshape(d, d)"]
    return [f"{name} = _{node.op}({args[0]})"]
