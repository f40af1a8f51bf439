"""Time the site's build and each chapter's smoke run, and list the stored laptop runs."""

import tempfile
import time
from pathlib import Path

from conceptnb.tools.publish import execute, needs, notebook, site
from conceptnb.tools.publish.project import find_chapters, find_root


def main() -> None:
    root = find_root()
    print("| Chapter | Smoke (40 s) | Stored laptop run (300 s, 3 GB) | Size (2 MB) |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in find_chapters(root):
            if line := needs.unmet_need(path):
                print(f"| {path.stem} | Skipped: {line} | | |")
                continue
            run = execute.plan(path, {"profile": "smoke", "device": "cpu"}, root, Path(scratch))
            execute.execute(run)
            smoke, laptop = (notebook.record(notebook.read(each)) for each in (run.target, path))
            print(
                f"| {path.stem} | {smoke['seconds']:.0f} s "
                f"| {laptop['seconds']:.0f} s, {laptop['peak_bytes'] / 1e9:.1f} GB "
                f"| {path.stat().st_size / 1e6:.2f} MB |"
            )
        started = time.perf_counter()
        site.build(root, Path(scratch) / "site")
        print(f"\nThe site builds in {time.perf_counter() - started:.0f} s (target: 90 s).")


if __name__ == "__main__":
    main()
