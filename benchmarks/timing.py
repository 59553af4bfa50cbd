"""What the benchmarks share: CPU timing and Markdown rows."""

import time


def cpu_seconds(function, repeats=3):
    """The least CPU time of a few calls, and the last result. With one repeat, warm the function up first."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))
