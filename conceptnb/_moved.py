"""Import paths of earlier releases, each of which still gives the module that took its place."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "audit.estimates": "audit.scores.intervals",
    "audit.findings": "audit.reporting.diagnoses",
    "audit.leaks": "metrics.task_leak",
    "audit.published": "audit.scores.from_metrics",
    "audit.result": "audit.reporting.report",
    "cli": "tools.cli",
    "commands": "tools.commands",
    "data.cache": "data.downloads.cache",
    "data.celeba": "data.downloads.celeba",
    "data.celeba_files": "data.downloads.celeba_files",
    "data.celeba_tables": "data.downloads.celeba_tables",
    "data.convert": "data.downloads.convert",
    "data.download": "data.downloads.download",
    "data.dsprites": "data.rendered.dsprites",
    "data.formats": "data.downloads.formats",
    "data.mnist": "data.downloads.mnist",
    "data.mpi3d_like": "data.rendered.mpi3d_like",
    "data.official": "data.downloads.official",
    "data.optional": "data.downloads.optional",
    "data.shapes3d": "data.rendered.shapes3d",
    "data.sources": "data.downloads.sources",
    "data.twins": "data.identical_images",
    "data.wrap": "data.user_input",
    "doctor": "tools.doctor",
    "experiments.aligning": "experiments.alignment_trial",
    "experiments.leaking": "experiments.leakage_trial",
    "experiments.plan": "experiments.sweeps.plan",
    "experiments.pools": "experiments.sweeps.workers",
    "experiments.provenance": "experiments.sweeps.provenance",
    "experiments.runner": "experiments.sweeps.runner",
    "experiments.trial": "experiments.sweeps.trial",
    "experiments.verify": "experiments.sweeps.verify",
    "fingerprint": "caching.fingerprint",
    "metrics.gaps": "metrics.mig_sap",
    "models.interventions": "models.evaluation",
    "models.reading": "models.evaluation",
    "publish": "tools.publish",
    "reuse": "caching.reuse",
}


class OldPaths:
    """An import hook. It answers only for the paths above, and for the modules inside them."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if f"{name}.".startswith(f"conceptnb.{old}."):
                home = name.replace(f"conceptnb.{old}", f"conceptnb.{new}", 1)
                if importlib.util.find_spec(home):
                    return ModuleSpec(name, self, loader_state=home)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)
