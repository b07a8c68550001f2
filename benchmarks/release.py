"""Release 0.1.0 as a peer: its own copy of a benchmark, run on this Python with the same libraries."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "85193cc"

_REPOSITORY = Path(__file__).parents[1]


@contextmanager
def checked_out() -> Iterator[Path]:
    """Yields a scratch folder with the release's files."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_REPOSITORY, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"This clone lacks release {RELEASE}. Fetch its whole history, or add --no-release.")
    with TemporaryDirectory(prefix="doorstep-release-") as scratch:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch)
        (Path(scratch) / "src/doorstep/web/static").mkdir(
            exist_ok=True
        )  # a build fills it; no page is asked for
        compileall.compile_dir(Path(scratch) / "src", quiet=1)  # or its first imports would be timed
        yield Path(scratch)


def output_of(benchmark: str, *words: object, checkout: Path = _REPOSITORY) -> Iterator[str]:
    """The lines that a benchmark prints, as they come. It runs the code of the checkout that it is in."""
    command = [sys.executable, "-m", f"benchmarks.{benchmark}", *map(str, words)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    with subprocess.Popen(
        command, cwd=checkout, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        yield from process.stdout
    if process.returncode:
        sys.exit(f"`{' '.join(command)}` failed in {checkout}.")
