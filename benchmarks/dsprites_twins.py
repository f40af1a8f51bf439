"""Find the identical images among the rendered dSprites, and store them beside the renderer.

Run this after any change to the renderer: python benchmarks/dsprites_twins.py
"""

import numpy as np

from conceptnb.data import load
from conceptnb.data.rendered.dsprites import TWINS

pictures = load("dsprites").dataset().pictures()
_, first, picture = np.unique(pictures, return_index=True, return_inverse=True)
back = np.arange(len(pictures)) - first[picture]
np.savez_compressed(TWINS, back=back.astype(np.int32))
print(f"{np.count_nonzero(back):,} of {len(back):,} images repeat an earlier one.")
