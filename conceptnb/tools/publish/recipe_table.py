"""The table of training recipes in book/reference/models.md, written from the recipes."""

from pathlib import Path

from conceptnb.recipes import LAPTOP, Recipe, recipe_for

__all__ = ["recipe_table"]

OPTIMISERS = {"adam": "Adam", "amsgrad": "AMSGrad", "sgd": "SGD"}


def recipe_table(root: Path) -> str:
    """Markdown. It describes the installed package, whatever ``root`` is."""
    rows = ["| Method | `laptop` | `paper` |", "|---|---|---|"]
    for method in LAPTOP:
        laptop, paper = (_describe(recipe_for(method, each)) for each in ("laptop", "paper"))
        rows.append(f"| `{method}` | {laptop} | {paper} |")
    return "\n".join(rows)


def _describe(recipe: Recipe) -> str:
    length = f"{recipe.steps:,} steps" if recipe.steps else f"{recipe.epochs} epochs"
    rate = "in one cycle up to" if recipe.schedule == "one-cycle" else "at"
    parts = [
        f"`{recipe.network}`",
        f"{length} in batches of {recipe.batch_size}",
        f"{OPTIMISERS[recipe.optimiser]} {rate} {recipe.lr:g}",
        recipe.warmup_epochs and f"a warm-up of {recipe.warmup_epochs} epochs",
        recipe.decay != 1 and f"a decay of {recipe.decay} an epoch",
        recipe.patience and f"stops after {recipe.patience} epochs without gain",
    ]
    return "; ".join(part for part in parts if isinstance(part, str))
