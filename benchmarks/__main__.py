"""Runs every benchmark at full size, one after another. Each prints its figures beside its peer's."""

import argparse
import os
import platform
import subprocess
import sys
import time

BENCHMARKS = (
    *("parse", "crawling", "places", "valuation", "alerts", "watching", "city", "checks"),
    *("market", "storage", "importing", "matching", "parcels", "web", "cluster", "cluster_large"),
)


def passes(name: str) -> bool:
    """Run one benchmark in a process of its own, so that none pays for another's memory."""
    print(f"\n## {name}\n", flush=True)
    start = time.monotonic()
    status = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode
    print(f"({'failed after ' if status else ''}{time.monotonic() - start:.0f} s)", flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these, of: {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark named {min(unknown)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if failed := [name for name in names if not passes(name)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
