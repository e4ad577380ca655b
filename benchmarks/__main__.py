"""Print the benchmark table: ``python -m benchmarks [SUITE ...] [--match TEXT]``."""

import argparse
import importlib
import pkgutil
import time
import tracemalloc

from threadpoolctl import threadpool_limits

from benchmarks import suites
from benchmarks.case import Case

COLUMNS = ["Job", "Time", "Error", "Peak MB", "Against", "Its time", "Its error", "Speed-up"]


def best_time(job, wall):
    """Return the best of up to seven runs, stopping after a second, and the last answer."""
    clock = time.perf_counter if wall else time.process_time
    times = []
    while len(times) < 7 and (sum(times) < 1 or (len(times) < 2 and sum(times) < 3)):
        start = clock()
        answer = job()
        times.append(clock() - start)
    return min(times), answer


def peak_megabytes(case, answer):
    if case.peak or case.wall:
        return f"{case.peak(answer):.0f}" if case.peak else ""
    tracemalloc.start()
    case.ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f}"


def duration(seconds):
    size, unit = next(u for u in [(1, "s"), (1e-3, "ms"), (0, "µs")] if seconds >= u[0])
    return f"{float(f'{seconds / (size or 1e-6):.3g}'):,g} {unit}"


def row(case: Case):
    seconds, answer = best_time(case.ours, case.wall)
    cells = [
        case.job + (f" ({case.note(answer)})" if case.note else ""),
        duration(seconds),
        f"{case.error(answer):.1g}" if case.error else "",
        peak_megabytes(case, answer),
    ]
    if case.peer is None:
        return [*cells, "", "", "", ""]
    peer_seconds, peer_answer = best_time(case.peer, case.wall)
    ratio = peer_seconds * case.peer_scale / seconds
    verdict = f"{float(f'{ratio:.2g}'):,g}x"
    if case.target:
        verdict += f" ({'target' if ratio >= case.target else '**misses**'} {case.target:,g}x)"
    return [
        *cells,
        case.peer_name + (f" ({case.peak(peer_answer):.0f} MB)" if case.peak else ""),
        duration(peer_seconds * case.peer_scale) + ("†" if case.peer_scale != 1 else ""),
        f"{case.peer_error(peer_answer):.1g}" if case.peer_error else "",
        verdict,
    ]


def main():
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of: {', '.join(names)}")
    parser.add_argument("--match", default="", help="run only the jobs that contain this text")
    options = parser.parse_args()
    for name in options.suites or names:
        suite = importlib.import_module(f"benchmarks.suites.{name}")
        print(f"\n## {name.replace('_', ' ').capitalize()}\n")
        print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        with threadpool_limits(1):
            for case in suite.cases():
                if options.match in case.job:
                    print(f"| {' | '.join(row(case))} |", flush=True)


main()
