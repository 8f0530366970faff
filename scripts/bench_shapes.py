"""Programs of any size, each of a shape that is hard for some pass."""

import random
from collections.abc import Callable

BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries"
DEALLOCATE = "--buffer-deallocation-pipeline"
TENSOR = "tensor<16xf32>"
PARAMETERS = f"%t0: {TENSOR}, %x: f32, %i: index, %c: i1"


def function(lines: list[str], result: str, name: str = "f") -> str:
    return f"func.func @{name}({PARAMETERS}) -> {TENSOR} {{\n" + "\n".join(lines) + f"\nreturn {result} : {TENSOR}\n}}\n"


def insert(result: str, into: str) -> str:
    return f"{result} = tensor.insert %x into {into}[%i] : {TENSOR}"


def call(result: str, callee: str, tensor: str) -> str:
    return f"{result} = call @{callee}({tensor}, %x, %i, %c) : ({TENSOR}, f32, index, i1) -> {TENSOR}"


def chain(size: int) -> str:
    return function([insert(f"%t{k + 1}", f"%t{k}") for k in range(size)], f"%t{size}")


def mixed(size: int, name: str = "f") -> str:
    """Updates, reads, slices, loops and branches, each on one of the last three tensors."""
    dice, lines = random.Random(name), []
    for k in range(1, size + 1):
        old, new = f"%t{max(0, k - dice.randint(1, 3))}", f"%t{k}"
        lines.append(dice.choice([
            insert(new, old),
            f"%r{k} = tensor.extract {old}[%i] : {TENSOR}\n{new} = tensor.insert %r{k} into %t{k - 1}[%i] : {TENSOR}",
            (f"%s{k} = tensor.extract_slice {old}[%i] [4] [1] : {TENSOR} to tensor<4xf32>\n"
            f"%u{k} = linalg.fill ins(%x : f32) outs(%s{k} : tensor<4xf32>) -> tensor<4xf32>\n"
            f"{new} = tensor.insert_slice %u{k} into {old}[%i] [4] [1] : tensor<4xf32> into {TENSOR}"),
            (f"{new} = scf.for %j = %i to %i step %i iter_args(%a = {old}) -> {TENSOR} {{\n"
            f"{insert('%b', '%a')}\nscf.yield %b : {TENSOR}\n}}"),
            (f"{new} = scf.if %c -> {TENSOR} {{\n{insert('%b', old)}\nscf.yield %b : {TENSOR}\n"
            f"}} else {{\nscf.yield {old} : {TENSOR}\n}}"),
        ]))
    return function(lines, f"%t{size}", name)


def functions(size: int) -> str:
    return "".join(mixed(12, f"f{k}") for k in range(size))


def one_value(size: int) -> str:
    return function([insert(f"%t{k + 1}", "%t0") for k in range(size)], "%t0")


def carried(size: int) -> str:
    types = ", ".join([TENSOR] * size)
    head = f"%r:{size} = scf.for %j = %i to %i step %i iter_args({', '.join(f'%a{k} = %t0' for k in range(size))})"
    tail = f"scf.yield {', '.join(f'%b{k}' for k in range(size))} : {types}\n}}"
    return function([f"{head} -> ({types}) {{", *(insert(f"%b{k}", f"%a{k}") for k in range(size)), tail], "%r#0")


def blocks(size: int) -> str:
    lines = [
        f"{insert(f'%u{k}', f'%t{k}')}\ncf.cond_br %c, ^b{k}(%u{k} : {TENSOR}), ^b{k}(%u{k} : {TENSOR})\n"
        f"^b{k}(%t{k + 1}: {TENSOR}):"
        for k in range(size)
    ]
    return function(lines, f"%t{size}")


def calls(size: int) -> str:
    def caller(k: int) -> str:
        return function([insert("%u", "%t0"), call("%r", f"f{k + 1}", "%u")], "%r", f"f{k}")

    return "".join(map(caller, range(size))) + function([], "%t0", f"f{size}")


def views(size: int) -> str:
    lines = [f"%t{k + 1} = tensor.extract_slice %t{k}[0] [16] [1] : {TENSOR} to {TENSOR}" for k in range(size)]
    return function([*lines, insert("%r", f"%t{size}")], "%r")


def live_buffers(size: int) -> str:
    made = [f"%m{k} = memref.alloc() : memref<4xf32>" for k in range(size)]
    return function(made + [f"memref.store %x, %m{k}[%i] : memref<4xf32>" for k in range(size)], "%t0")


def launch(body: str) -> str:
    return (
        "gpu.launch blocks(%b0, %b1, %b2) in (%g0 = %i, %g1 = %i, %g2 = %i) "
        f"threads(%h0, %h1, %h2) in (%z0 = %i, %z1 = %i, %z2 = %i) {{\n{body}\ngpu.terminator\n}}"
    )


def launches(size: int) -> str:
    return "func.func private @shared() {\nreturn\n}\n" + function([launch("func.call @shared() : () -> ()")] * size, "%t0")


def nests(size: int) -> str:
    """Loops and branches, 100 deep."""
    lines: list[str] = []
    for k in range(size // 100):
        tails, inner = [], f"%t{k}"
        for depth in range(100):
            new = f"%n{depth}" if depth else f"%t{k + 1}"
            tail = f"scf.yield %n{depth + 1} : {TENSOR}\n}}"
            if depth % 2:
                lines.append(f"{new} = scf.if %c -> {TENSOR} {{")
                tails.append(f"{tail} else {{\nscf.yield {inner} : {TENSOR}\n}}")
            else:
                lines.append(f"{new} = scf.for %j{depth} = %i to %i step %i iter_args(%a{depth} = {inner}) -> {TENSOR} {{")
                tails.append(tail)
                inner = f"%a{depth}"
        lines += [insert("%n100", inner), *reversed(tails)]
    return function(lines, f"%t{size // 100}")


def callees(size: int) -> str:
    lines = [call(f"%t{k + 1}", f"f{k}", f"%t{k}") for k in range(size)]
    return function(lines, f"%t{size}") + "".join(function([insert("%u", "%t0")], "%u", f"f{k}") for k in range(size))


def casts(size: int) -> str:
    lines = [
        f"%d{k} = tensor.cast %t{k} : {TENSOR} to tensor<?xf32>\n%t{k + 1} = tensor.cast %d{k} : tensor<?xf32> to {TENSOR}"
        for k in range(size // 2)
    ]
    return function([*lines, insert("%r", f"%t{size // 2}")], "%r")


def constants(megabytes: int) -> str:
    dice, kind = random.Random(1), "tensor<125000xf32>"
    lines = [
        f'%k{k} = arith.constant dense<"0x{dice.randbytes(500_000).hex()}"> : {kind}\n'
        f"%x{k} = tensor.extract %k{k}[%i] : {kind}\n%t{k + 1} = tensor.insert %x{k} into %t{k}[%i] : {TENSOR}"
        for k in range(megabytes)
    ]
    return function(lines, f"%t{megabytes}")


def live_across_blocks(size: int) -> str:
    made = [f"%m{k} = memref.alloc() : memref<4xf32>" for k in range(size)]
    used = [f"cf.br ^b{k}\n^b{k}:\nmemref.store %x, %m{k}[%i] : memref<4xf32>" for k in range(size)]
    return function(made + used, "%t0")


def short_lived(size: int) -> str:
    loop = (
        "scf.for %j = %i to %i step %i {\n%m = memref.alloc() : memref<4xf32>\n"
        "memref.store %x, %m[%i] : memref<4xf32>\n}"
    )
    return function([loop] * size, "%t0")


def printing(size: int) -> str:
    """A chain of updates that runs, and prints its last element."""
    lines = [f"%t0 = arith.constant dense<1.0> : {TENSOR}\n%x = arith.constant 2.0 : f32\n%i = arith.constant 3 : index"]
    lines += [insert(f"%t{k + 1}", f"%t{k}") for k in range(size)]
    lines += [f"%r = tensor.extract %t{size}[%i] : {TENSOR}\nvector.print %r : f32"]
    return "func.func @main() {\n" + "\n".join(lines) + "\nreturn\n}\n"


def switch_in_loop(size: int) -> str:
    """A bytecode interpreter: each case of a switch makes a tensor and goes back to the switch."""
    cases = "".join(f",\n{k}: ^b{k}" for k in range(size))
    lines = [f"cf.br ^head(%t0 : {TENSOR})\n^head(%t: {TENSOR}):\n%r = tensor.extract %t[%i] : {TENSOR}"]
    lines += [f"%code = arith.fptosi %r : f32 to i32\ncf.switch %code : i32, [default: ^exit{cases}]"]
    lines += [f"^b{k}:\n%u{k} = tensor.splat %x : {TENSOR}\ncf.br ^head(%u{k} : {TENSOR})" for k in range(size)]
    return function([*lines, "^exit:"], "%t")


def switch_to_join(size: int) -> str:
    """The same, with cases that meet before they go back."""
    program = switch_in_loop(size).replace("cf.br ^head(%u", "cf.br ^join(%u")
    return program.replace("^exit:", f"^join(%j: {TENSOR}):\ncf.br ^head(%j : {TENSOR})\n^exit:")


def show(buffer: str, number: int) -> str:
    return f"%v{number} = memref.load {buffer}[%i] : memref<4xf32>\nvector.print %v{number} : f32"


def early_exits(size: int) -> str:
    """Each block allocates, and may give up; the last uses every buffer."""
    made = [f"%m{k} = memref.alloc() : memref<4xf32>\ncf.cond_br %c, ^exit, ^b{k}\n^b{k}:" for k in range(size)]
    used = [show(f"%m{k}", k) for k in range(size)]
    return function([*made, *used, "cf.br ^exit\n^exit:"], "%t0")


def early_returns(size: int) -> str:
    made = [
        f"%m{k} = memref.alloc() : memref<4xf32>\ncf.cond_br %c, ^r{k}, ^b{k}\n^r{k}:\nreturn %t0 : {TENSOR}\n^b{k}:"
        for k in range(size)
    ]
    return function(made + [show(f"%m{k}", k) for k in range(size)], "%t0")


def tensors_across_blocks(size: int) -> str:
    made = [f"%u{k} = tensor.splat %x : {TENSOR}\ncf.cond_br %c, ^exit, ^b{k}\n^b{k}:" for k in range(size)]
    used = [f"%r{k} = tensor.extract %u{k}[%i] : {TENSOR}\nvector.print %r{k} : f32" for k in range(size)]
    return function([*made, *used, "cf.br ^exit\n^exit:"], "%t0")


def selected_buffers(size: int) -> str:
    lines = [f"%s0 = bufferization.to_buffer %t0 : {TENSOR} to memref<16xf32>"]
    lines += [
        f"%u{k} = tensor.splat %x : {TENSOR}\n%m{k} = bufferization.to_buffer %u{k} : {TENSOR} to memref<16xf32>\n"
        f"%s{k + 1} = arith.select %c, %s{k}, %m{k} : memref<16xf32>"
        for k in range(size)
    ]
    return function([*lines, f"%r = memref.load %s{size}[%i] : memref<16xf32>\nvector.print %r : f32"], "%t0")


def sunk_comparisons(size: int) -> str:
    lines = ["%p0 = arith.constant true"] + [f"%p{k + 1} = arith.cmpi eq, %p{k}, %p0 : i1" for k in range(size)]
    return function(lines + [launch(f'gpu.printf "%d", %p{size} : i1')] * (size // 10), "%t0")


def many_results(size: int) -> str:
    types = ", ".join(["memref<4xf32>"] * size)
    used = [f"memref.store %x, %r#{k}[%i] : memref<4xf32>" for k in range(size)]
    return f"func.func private @g() -> ({types})\n" + function([f"%r:{size} = call @g() : () -> ({types})", *used], "%t0")


def many_tensor_results(size: int) -> str:
    types = ", ".join([TENSOR] * size)
    used = [f"%e{k} = tensor.extract %r#{k}[%i] : {TENSOR}\nvector.print %e{k} : f32" for k in range(size)]
    return f"func.func private @g() -> ({types})\n" + function([f"%r:{size} = call @g() : () -> ({types})", *used], "%t0")


PLACE = ["--buffer-hoisting", "--buffer-loop-hoisting", "--promote-buffers-to-stack"]
HOIST_AND_FREE = [BUFFERIZE, "--buffer-hoisting", DEALLOCATE]
AROUND = ["--eliminate-empty-tensors", BUFFERIZE, "--drop-equivalent-buffer-results"]

# A name, the program, the larger of its two sizes, and the flags.
GROWTH: list[tuple[str, Callable[[int], str], int, list[str]]] = [
    ("A chain of updates", chain, 1_000_000, [BUFFERIZE]),
    ("Updates, slices, loops and branches", mixed, 300_000, [BUFFERIZE]),
    ("The same, then deallocation", mixed, 100_000, [BUFFERIZE, DEALLOCATE]),
    ("Uses of one value", one_value, 1_000_000, [BUFFERIZE]),
    ("Loop-carried values", carried, 50_000, [BUFFERIZE]),
    ("Loops and branches, in nests 100 deep", nests, 200_000, [BUFFERIZE]),
    ("Blocks", blocks, 100_000, [BUFFERIZE]),
    ("A chain of calls", calls, 100_000, [BUFFERIZE]),
    ("Callees of one function, with the passes around bufferization", callees, 100_000, AROUND),
    ("A chain of slices", views, 300_000, [BUFFERIZE]),
    ("A chain of casts", casts, 1_000_000, [BUFFERIZE]),
    ("Megabytes of constants", constants, 100, [BUFFERIZE]),
    ("Live buffers, deallocated", live_buffers, 100_000, [DEALLOCATE]),
    ("Buffers live across as many blocks, deallocated", live_across_blocks, 5_000, [DEALLOCATE]),
    ("Buffers in loops, hoisted and promoted", short_lived, 100_000, PLACE),
    ("Launches that share a callee", launches, 20_000, ["--gpu-kernel-outlining"]),
    ("Cases of a switch in a loop, hoisted and deallocated", switch_in_loop, 50_000, HOIST_AND_FREE),
    ("The same, with cases that meet", switch_to_join, 50_000, HOIST_AND_FREE),
    ("Blocks that allocate and may branch to one exit", early_exits, 50_000, [DEALLOCATE]),
    ("Blocks that allocate and may return", early_returns, 50_000, [DEALLOCATE]),
    ("Tensors live across as many blocks", tensors_across_blocks, 50_000, [BUFFERIZE]),
    ("Buffers of tensors, joined by selects", selected_buffers, 100_000, [BUFFERIZE]),
    ("A chain of comparisons, sunk into launches", sunk_comparisons, 100_000, ["--gpu-launch-sink-index-computations"]),
    ("Results of a declared function, deallocated", many_results, 50_000, [DEALLOCATE]),
]
