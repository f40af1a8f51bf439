import numpy as np
import pandas as pd
import pytest

from conceptnb.data import ConceptData


@pytest.fixture(scope="session")
def birds():
    """Features in wild units, with a named, a soft and a continuous concept, each with gaps.

    The label needs the wing and the tilt, which is often negative and sometimes exactly -1.
    """
    rng = np.random.default_rng(0)
    wing, crest, tilt = rng.integers(3, size=900), rng.random(900), rng.normal(0, 300, 900).round()
    tilt[:9] = -1
    causes = np.column_stack([np.eye(3)[wing], 2 * crest, tilt / 400])
    x = causes @ rng.normal(size=(5, 24)) + 0.3 * rng.normal(size=(900, 24))
    colour = np.array(["blue", "brown", "red"])[wing]
    table = pd.DataFrame({"wing": colour, "crest": crest, "tilt": tilt})
    labels = np.where(wing == 2, "finch", np.where(tilt > 0, "thrush", "wren"))
    return ConceptData.from_arrays(
        (x + 5) * np.logspace(-3, 3, 24),
        table.mask(rng.random(table.shape) < 0.1),
        labels,
        continuous=["tilt"],
        soft=["crest"],
    )
