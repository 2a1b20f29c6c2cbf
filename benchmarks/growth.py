"""How the time grows with ten times the MWEs in one sentence, or ten times the calls at once.

python benchmarks/growth.py
"""

import asyncio
import contextlib
import io
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import running
from mwe_client import AsyncClient
from mwe_models.cli import app
from tables import table

FEW, MANY = 1000, 10_000
# The words of MWE i of n, in a sentence of 2n + 2.
SHAPES: dict[str, Callable[[int, int], list[int]]] = {
    "side by side": lambda i, n: [2 * i, 2 * i + 1],
    "nested": lambda i, n: [i, 2 * n - 1 - i],
    "chained": lambda i, n: [2 * i, 2 * i + 1, 2 * i + 2],
    "sharing a verb": lambda i, n: [0, 2 * i + 1],
}


def sentence(count: int, words_of: Callable[[int, int], list[int]], *, wrong: bool = False) -> str:
    """With `wrong`, each MWE's last word is one too far."""
    codes = defaultdict(list)
    for number in range(count):
        first, *others = words_of(number, count)
        others[-1] += wrong
        codes[first].append(f"{number + 1}:VID")
        for word in others:
            codes[word].append(str(number + 1))
    rows = []
    for at in range(2 * count + 2):
        tag, code = "NOUN" if at % 2 else "VERB", ";".join(codes[at]) or "*"
        rows.append(f"{at + 1}\tw{at}\tw{at}\t{tag}\t_\t_\t{at}\tobj\t_\t_\t{code}\n")
    return "".join(rows) + "\n"


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if app(list(map(str, arguments)), standalone_mode=False):
            raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started


def commands(folder: Path, count: int, shape: str) -> dict[str, float]:
    gold, predicted = folder / "gold.cupt", folder / "predicted.cupt"
    gold.write_text(sentence(count, SHAPES[shape]) * 2)
    predicted.write_text(sentence(count, SHAPES[shape], wrong=True) * 2)
    training = gold, "-o", folder / "model", "--force", "--language", "zz"
    return {
        "eval": seconds("eval", gold, predicted, "--train", gold),
        "stats": seconds("stats", gold),
        "train tree-crf": seconds("train", "tree-crf", *training),
        "train combined": seconds("train", "combined", *training),
    }


async def gathered(url: str, count: int) -> float:
    async with AsyncClient(url) as client:
        started = time.perf_counter()
        await asyncio.gather(*(client.tag(text=f"She gave up {n} times.", model="en") for n in range(count)))
        return time.perf_counter() - started


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch), 10, "nested")  # compiles
        for shape in SHAPES:
            few, many = (commands(Path(scratch), count, shape) for count in (FEW, MANY))
            rows.append([shape, *(f"{many[name] / few[name]:.1f} ({many[name]:.1f} s)" for name in few)])
    table([f"{MANY:,} MWEs over {FEW:,}", *few], *rows)
    with running.server("--preload", "en", "--log-level", "warning") as server:
        _, few_calls, many_calls = (asyncio.run(gathered(server.url, count)) for count in (500, 500, 5000))
    print(f"asyncio.gather: 500 texts in {few_calls:.2f} s, and 5,000 in {many_calls:.2f} s")


if __name__ == "__main__":
    main()
