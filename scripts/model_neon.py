"""Models the speed of the NEON kernels beside their portable twins, as a Markdown table.

It runs BenchmarkKernels of internal/simd under qemu, in both builds, and gives llvm-mca the
instructions that each call executed. A loop's cost is the difference between two sizes, which
leaves out the cost of the call. The model knows nothing of cache misses or mispredicted branches.

Run it from the root of the repository. It needs Debian's qemu-user and llvm-19. Arguments choose
loops by name.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Set
from pathlib import Path

FMA_PIPES = {"neoverse-n1": 2, "neoverse-v2": 4}
LLVM = "19"

Workload = tuple[str, str]  # a name and a precision


def run(*command: str, stdin: str = "") -> str:
    environment = os.environ | {"GOARCH": "arm64", "GOOS": "linux", "CGO_ENABLED": "0"}
    return subprocess.run(
        command, input=stdin, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def disassemble(binary: str) -> tuple[dict[int, str], int]:
    """Returns the instructions of simd and math by address, and the address of traceMark."""
    instructions: dict[int, str] = {}
    mark = 0
    for function in run(f"llvm-objdump-{LLVM}", "-dz", "--no-show-raw-insn", binary).split("\n\n"):
        head, _, body = function.partition("\n")
        if not re.search(r"internal/simd\.|<math\.", head):
            continue
        own = {
            int(at, 16): text
            for at, text in re.findall(r"^ *([0-9a-f]+):\s+([^<\n]*)", body, re.MULTILINE)
        }
        instructions |= own
        if head.endswith(".traceMark>:"):
            mark = min(own)
    return instructions, mark


def ranges(addresses: Set[int]) -> str:
    """Returns the runs among the addresses of instructions, as qemu's filter takes them."""
    firsts = sorted(at for at in addresses if at - 4 not in addresses)
    lasts = sorted(at for at in addresses if at + 4 not in addresses)
    return ",".join(f"{first:#x}..{last + 3:#x}" for first, last in zip(firsts, lasts, strict=True))


def for_mca(instruction: str) -> str:
    """Points every branch at one label. A call becomes a jump, since its instructions follow."""
    instruction = re.sub(r"^(blr?\s.*|ret.*)", "b 0x0", instruction.strip())
    return re.sub(r"(?<=\s)0x[0-9a-f]+$", "here", instruction)


def trace(tags: str, folder: str) -> tuple[list[tuple[Workload, float]], str]:
    """Returns the benchmarks with their work, and what each executed as a region for llvm-mca."""
    binary, log = f"{folder}/simd.test", f"{folder}/trace"
    run("go", "test", "-vet=off", "-c", "-tags", tags, "-o", binary, "./internal/simd")
    instructions, mark = disassemble(binary)
    stepping = (
        "-one-insn-per-tb" if "-one-insn-per-tb" in run("qemu-aarch64", "-h") else "-singlestep"
    )
    logging = ["-d", "exec,nochain", "-dfilter", ranges(instructions.keys()), "-D", log]
    chosen = [
        "-test.run=^$",
        f"-test.bench=Kernels/({'|'.join(sys.argv[1:])})",
        "-test.benchtime=1x",
        "-test.cpu=1",
    ]
    report = run("qemu-aarch64", stepping, *logging, binary, *chosen)
    lines, inside = ["here:"], False
    for address in re.findall(r"\[[0-9a-f]+/([0-9a-f]+)/", Path(log).read_text()):
        if int(address, 16) == mark:
            inside = not inside
            lines.append("# LLVM-MCA-BEGIN" if inside else "# LLVM-MCA-END")
        elif inside:
            lines.append(for_mca(instructions[int(address, 16)]))
    rows = re.findall(r"^BenchmarkKernels/(\w+)/(\w+)/.*\s([\d.]+) work/op", report, re.MULTILINE)
    return [((name, precision), float(work)) for name, precision, work in rows], "\n".join(lines)


def model(tags: str) -> dict[str, dict[Workload, float]]:
    """Returns each workload's work in a cycle, by CPU."""
    with tempfile.TemporaryDirectory() as folder:
        benchmarks, source = trace(tags, folder)
    rates = {}
    for cpu in FMA_PIPES:
        views = ["-all-views=false", "-summary-view"]
        report = run(
            f"llvm-mca-{LLVM}",
            "-mtriple=aarch64",
            f"-mcpu={cpu}",
            "-iterations=1",
            *views,
            stdin=source,
        )
        sizes: dict[Workload, list[tuple[float, int]]] = {}
        for (workload, work), cycles in zip(
            benchmarks, re.findall(r"Total Cycles: +(\d+)", report), strict=True
        ):
            sizes.setdefault(workload, []).append((work, int(cycles)))
        rates[cpu] = {
            workload: (large[0] - small[0]) / (large[1] - small[1])
            for workload, (small, large) in sizes.items()
        }
    return rates


def main() -> None:
    neon, twins = model(""), model("noasm")
    columns = [(cpu, precision) for precision in ("float32", "float64") for cpu in FMA_PIPES]
    print("| Loop | " + " | ".join(f"{cpu}, {precision}" for cpu, precision in columns) + " |")
    print("|---|" + "--:|" * len(columns))
    for name in dict.fromkeys(name for name, _ in neon["neoverse-n1"]):
        cells = []
        for cpu, precision in columns:
            rate = neon[cpu].get((name, precision))
            cell = f"{rate / twins[cpu][name, precision]:.1f}×" if rate else ""
            if rate and name.startswith("product"):
                peak = FMA_PIPES[cpu] * (4 if precision == "float32" else 2)
                cell += f", {rate / peak:.0%} of peak"
            cells.append(cell)
        print(f"| {name.replace('_', ' ')} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
