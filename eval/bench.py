"""Runs the benchmark's parts, keeps their results, and writes the page from them."""

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from eval import results
from eval.page import write_page
from eval.parts import PARTS
from eval.workbench import Workbench
from sst.errors import SstError


def main() -> int:
    args = _arguments()
    work = results.ROOT / ".cache" / "bench"
    bench = Workbench(args.corpus, work, args.whole_adapter, args.trial)
    saved = work / "trial" / "results" if args.trial else results.ROOT / "eval" / "results"
    names = [] if args.page_only else _chosen(args.parts, saved)
    if names and not args.corpus.is_dir():
        sys.exit(f"bench: there is no corpus in {args.corpus}: set CORPUS, or run make bench-page")
    failed = _run([name for name in names if not PARTS[name].is_timed], bench, saved, args.jobs)
    failed += _run([name for name in names if PARTS[name].is_timed], bench, saved, jobs=1)
    docs = work / "trial" / "docs" if args.trial else results.ROOT / "docs"
    print(f"bench: wrote {write_page(results.load(saved), docs)}", file=sys.stderr)
    if failed:
        print(f"bench: failed, so any older result stands: {' '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


def _arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m eval.bench", description=__doc__)
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"all, or some of: {' '.join(PARTS)} (default: those with no result for this code)",
    )
    add("--corpus", type=Path, default=Path("corpus"), metavar="DIR")
    add(
        "--whole-adapter",
        type=Path,
        default=Path(".cache/train/t5-small-en-de-whole"),
        metavar="DIR",
        help="from `sst train mt --whole-share 1` (default: %(default)s)",
    )
    add("--jobs", type=int, default=2, help="parts at once, of those that are not on a clock")
    add("--trial", action="store_true", help="seconds of each set; writes only under .cache")
    add("--page-only", action="store_true", help="measure nothing")
    args = parser.parse_args()
    if unknown := set(args.parts) - {"all", *PARTS}:
        parser.error(f"no part is called {min(unknown)}: choose from all, {', '.join(PARTS)}")
    return args


def _chosen(named: Sequence[str], saved: Path) -> list[str]:
    if named:
        return list(PARTS if "all" in named else dict.fromkeys(named))
    have, product = results.load(saved), results.product_digest()
    return [
        name
        for name, part in PARTS.items()
        if name not in have or (part.is_ours and have[name]["product"] != product)
    ]


def _run(names: Sequence[str], bench: Workbench, saved: Path, jobs: int) -> list[str]:
    """The parts that failed. Each has a fresh process, which gives its memory back."""
    failed = []
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as workers:
        running = {workers.submit(_run_part, name, bench, saved): name for name in names}
        for done in as_completed(running):
            if (error := done.exception()) is None:
                print(f"bench: {running[done]}: {done.result()}", file=sys.stderr)
            else:
                cause = error if isinstance(error, SstError) else error.__cause__ or repr(error)
                print(f"bench: {running[done]} failed: {cause}", file=sys.stderr)
                failed.append(running[done])
    return failed


def _run_part(name: str, bench: Workbench, saved: Path) -> str:
    about, started = results.conditions(), time.monotonic()
    if not (rows := PARTS[name].measure(bench)):
        return "skipped, because what it needs is absent"
    results.save(saved / f"{name}.json", about, rows)
    return f"done in {time.monotonic() - started:.0f} s, {sum(os.times()[:4]):.0f} s of CPU"


if __name__ == "__main__":
    sys.exit(main())
