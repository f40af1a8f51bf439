"""The teaching routes in book/routes.yml, and how long their chapters took to run."""

from pathlib import Path

import yaml

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.prose import describe_time

__all__ = ["find_route", "read_routes", "run_times"]


def read_routes(root: Path) -> dict[str, list[Path]]:
    """Each route's chapters, by the route's name."""
    path = root / "book" / "routes.yml"
    try:
        routes = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError:
        routes = None
    if not isinstance(routes, dict) or not all(isinstance(r, list) and r for r in routes.values()):
        raise ConceptnbError(f'Mend {path}: each route is a line such as `3-hours: ["02", "04"]`.')
    return {str(name): find_chapters(root, list(map(str, each))) for name, each in routes.items()}


def find_route(root: Path, name: str) -> list[Path]:
    routes = read_routes(root)
    if name not in routes:
        raise ConceptnbError(f"Unknown route {name!r}. Choose from: {', '.join(routes)}.")
    return routes[name]


def run_times(root: Path) -> str:
    """Markdown: what each route and each chapter cost in the stored runs."""
    runs = {path: nb.record(nb.read(path)) for path in find_chapters(root)}
    for path, run in runs.items():
        if "longest_cell" not in run:
            raise ConceptnbError(f"{path.stem} has not been timed. Run: conceptnb run {path.stem}")
    groups = {f"**{name.replace('-', ' ')}**": paths for name, paths in read_routes(root).items()}
    groups |= {f"[Chapter {int(p.stem[:2])}](../../notebooks/{p.name})": [p] for p in runs}
    lines = ["| Route or chapter | All cells | Longest cell | Memory |", "|---|--:|--:|--:|"]
    for name, paths in groups.items():
        total = describe_time(sum(runs[path]["seconds"] for path in paths))
        longest = describe_time(max(runs[path]["longest_cell"] for path in paths))
        memory = max(runs[path]["peak_bytes"] for path in paths) / 1e9
        cells = [text.replace(" ", "&nbsp;") for text in (total, longest, f"{memory:.1f} GB")]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    hardware = " and ".join(sorted({run["hardware"] for run in runs.values()}))
    return "\n".join([*lines, "", f"Measured on {hardware}, with no cached model."])
