"""Timing beside a peer, and printing the figures as Markdown."""

import sys
import time


def seconds(call, budget=0.3, fewest=2):
    """Return the best time of a call, repeated for about `budget` seconds.

    The best is the run that a noisy machine disturbed least. Short calls are timed in batches.
    """
    best, batch, runs = float("inf"), 1, 0
    deadline = time.perf_counter() + budget
    while runs < fewest or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        best = min(best, (time.perf_counter() - start) / batch)
        batch, runs = max(1, int(0.005 / best)), runs + 1
    return best


def duration(value):
    if value < 1e-3:
        return f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:.2f} s"


def ratio(theirs, ours):
    times = theirs / ours
    return f"{times:.0f}x" if times >= 10 else f"{times:.1f}x"


def header(*names):
    print(f"\n| {' | '.join(names)} |\n|{' --- |' * len(names)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def detail(*cells):
    """Print a row for whoever runs the script, but not for the manual, which keeps summaries."""
    print(f"| {' | '.join(map(str, cells))} |", file=sys.stderr, flush=True)
