"""Peak memory of converting full-size files in the official layouts. Needs 7 GB of free disk.

The dSprites files hold all 737,280 rendered sprites. The 3D Shapes file, whose blocks are the
largest, holds one block of rendered scenes and is blank beyond it. Each step runs in a process of
its own, so that the peak belongs to that step. Linux and macOS only.
"""

import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import numpy as np

from conceptnb.data import load
from conceptnb.data.downloads.official import import_official

SPRITES, SCENES = 23_040, 15_000  # rows in a chunk of each official HDF5 file


def write_files(folder):
    data = load("dsprites").dataset()
    shape, classes = (len(data), 64, 64), np.pad(data.concepts, ((0, 0), (1, 0)))
    with (
        h5py.File(folder / "dsprites.hdf5", "w") as hdf5,
        zipfile.ZipFile(folder / "dsprites.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz,
    ):
        hdf5["latents/classes"] = classes
        with npz.open("latents_classes.npy", "w") as npy:
            np.save(npy, classes)
        images = hdf5.create_dataset("imgs", shape, "u1", chunks=(SPRITES, 2, 4), compression=1)
        with npz.open("imgs.npy", "w", force_zip64=True) as npy:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(npy, header)
            for start in range(0, len(data), SPRITES):
                block = data.images(slice(start, start + SPRITES))[:, 0] // 255
                images[start : start + SPRITES] = block
                npy.write(block.tobytes())
    data = load("shapes3d").dataset()
    with h5py.File(folder / "shapes3d.h5", "w") as hdf5:
        hdf5["labels"] = data.concepts.astype(float)
        shape, chunks = (len(data), 64, 64, 3), (SCENES, 4, 4, 1)
        images = hdf5.create_dataset("images", shape, "u1", chunks=chunks, compression=1)
        images[:SCENES] = data.images(slice(SCENES)).transpose(0, 2, 3, 1)


def convert(path):
    """The seconds taken, the peak in GB, and how many of 2,000 random images came back right."""
    start = time.perf_counter()
    import_official(path.stem, path, verify=False)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    drawn, read = load(path.stem), load(path.stem, "official")
    filled = len(drawn) if path.stem == "dsprites" else SCENES
    classes = drawn.classes(np.random.default_rng(0).integers(filled, size=2000))
    return seconds, peak, (drawn.images(classes) == read.images(classes)).all(axis=(1, 2, 3)).sum()


def alone(function, argument):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, argument).result()


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(CONCEPTNB_DATA=str(folder / "cache"), TQDM_DISABLE="1")
        alone(write_files, folder)
        print("| File | Peak memory | Target | Images read back right | Time |")
        print("|---|---|---|---|---|")
        for file in ("dsprites.npz", "dsprites.hdf5", "shapes3d.h5"):
            seconds, peak, right = alone(convert, folder / file)
            print(f"| {file} | {peak:.2f} GB | < 2 GB | {right:,} of 2,000 | {seconds:.0f} s |")
            shutil.rmtree(folder / "cache")


if __name__ == "__main__":
    main()
