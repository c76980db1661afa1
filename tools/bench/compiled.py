"""The examples with --native and with --no-native."""

import statistics
from collections.abc import Iterator

from timing import SOURCE, Bench, Figure


def compiled(bench: Bench, rounds: int) -> Iterator[Figure]:
    compiling: dict[str, float] = {}
    ratios: dict[str, float] = {}
    delays: dict[str, float] = {}
    for path in sorted((SOURCE / "models").glob("*.yaml")):
        def run(*options: str) -> float:
            return bench.execute(bench.sinew, "run", path, "--threads", bench.threads or 1, *options).seconds

        first = run("--native")
        times = [(run("--no-native"), run("--native")) for _ in range(rounds if first < 0.9 else 1)]
        usual, native = (min(side) for side in zip(*times))
        compiling[path.stem], ratios[path.stem], delays[path.stem] = first - native, usual / native, native - usual

    def at_extreme(name: str, values: dict[str, float], scale: float, unit: str, most: float | None) -> Figure:
        model = max(values, key=values.__getitem__)
        detail = f"{model}; the median is {statistics.median(values.values()) * scale:.2f}{unit}"
        return Figure(name, values[model] * scale, unit, detail, most=most)

    yield at_extreme("The longest first compilation of an example", compiling, 1, " s", 1.5)
    yield at_extreme("The most that `--native` adds to an example", delays, 1e3, " ms", None)
    yield at_extreme("The most that it speeds one up, start to finish", ratios, 1, "×", None)
