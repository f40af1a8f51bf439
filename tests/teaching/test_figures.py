import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from conceptnb.experiments import claim
from conceptnb.teaching import (
    colour,
    image_grid,
    mark_live,
    one_legend,
    plot_seeds,
    show,
    show_claim,
    show_source,
    show_table,
)
from conceptnb.teaching.pictures import as_pixels, encode


def decode(picture):
    return np.asarray(Image.open(io.BytesIO(picture.png)).convert("RGB"))


@given(seed=st.integers(0, 999), channels=st.sampled_from([1, 3]), side=st.integers(4, 40))
def test_an_image_array_is_stored_exactly(seed, channels, side):
    image = np.random.default_rng(seed).integers(256, size=(channels, side, side), dtype=np.uint8)
    assert (decode(encode(image)) == image.transpose(1, 2, 0)).all()
    assert (as_pixels(torch.tensor(image / 255, requires_grad=True)) == as_pixels(image)).all()


@pytest.mark.parametrize(
    "image", [None, np.zeros((2, 1, 8, 8)), np.full((8, 8), 255.0), np.full((8, 8), np.nan)]
)
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(ValueError, match="Expected"):
        encode(image)


def test_a_plot_is_small_keeps_its_colours_and_is_closed():
    _, ax = plt.subplots()
    ax.plot([0, 1, 0], color=colour("beta_vae"), linewidth=4)
    picture = encode(ax)
    pixels = decode(picture).astype(int)
    assert len(picture.png) < 30_000
    assert pixels[0, 0].min() >= 254
    assert np.abs(pixels - [0xCC, 0x79, 0xA7]).max(axis=2).min() <= 2
    assert plt.get_fignums() == []


def test_caption_and_alt_text_are_shown_and_required(shown):
    show(np.eye(4), caption="**Bold** $a_i < b_i$ <x>", alt='A "line"')
    assert 'alt="A &quot;line&quot;"' in shown[0].html
    assert "<strong>Bold</strong>" in shown[0].html
    assert "<mi>b</mi><mi>i</mi></msub></mrow></math></span> &lt;x&gt;" in shown[0].html
    with pytest.raises(ValueError, match="alt"):
        show(np.eye(4), caption="A caption.", alt=" ")


def test_a_table_is_formatted_by_column(shown):
    table = pd.DataFrame({"n": [3, 4], "top": [0.5, np.nan], "loss": [1 / 3, 2]}, index=["a", "b"])
    show_table(table, caption="Scores.", formats={"top": ".0%"})
    assert " ".join(shown[0].bundle["text/plain"].split()) == "n top loss a 3 50% 0.33 b 4 – 2.00"
    show_table([{"n": 7}], caption="No row numbers.")
    assert shown[1].bundle["text/plain"].split() == ["n", "7"]
    with pytest.raises(ValueError, match="No column 'tpo'"):
        show_table(table, caption="Scores.", formats={"tpo": ".0%"})


def test_a_table_may_have_two_levels_of_headings(shown):
    rows = pd.DataFrame({"a": [1, 1, 2], "b": ["x", "x", "y"], "v": [1.0, 2.0, 4.0]})
    show_table(rows.groupby(["a", "b"]).agg(["mean", "max"]), caption="Summary.")
    assert shown[0].bundle["text/plain"].splitlines()[-2].split() == ["1", "x", "1.50", "2.00"]


def test_source_is_the_real_source(shown):
    show_source(decode)
    assert shown[0].bundle["text/markdown"].startswith("````python\ndef decode(picture):\n")


def test_a_grid_is_filled_row_by_row():
    images = np.arange(5, dtype=np.uint8).reshape(5, 1, 1, 1) * np.ones((8, 8), dtype=np.uint8)
    axes = image_grid(images, columns=3, titles="abc", row_labels=["top", "bottom"]).axes
    assert [ax.images[0].get_array().max() for ax in axes] == [0, 1, 2, 3, 4]
    assert [ax.get_title() for ax in axes] == ["a", "b", "c", "", ""]
    assert [ax.get_ylabel() for ax in axes] == ["top", "", "", "bottom", ""]
    with pytest.raises(ValueError, match="1 row labels for 5 images in 2 rows"):
        image_grid(images, columns=3, row_labels=["top"])


ROWS = [
    {"method": method, "n": n, "score": base + n + seed**2}
    for method, base in [("mine", 0), ("CBM", 10)]
    for n in (2, 1)
    for seed in range(3)
]


def test_seeds_are_drawn_around_their_mean():
    _, ax = plt.subplots()
    plot_seeds(ax, ROWS, x="n", y="score", by="method")
    _, mine, points, mean = ax.lines
    assert sorted(points.get_ydata()) == [11, 12, 12, 13, 15, 16]
    np.testing.assert_allclose(mean.get_xydata(), [[1, 11 + 5 / 3], [2, 12 + 5 / 3]])
    assert mean.get_color() == colour("CBM") != mine.get_color()


def test_a_band_runs_from_the_lowest_seed_to_the_highest():
    _, ax = plt.subplots()
    plot_seeds(ax, ROWS[:6], x="n", y="score", band=True)
    corners = {tuple(point) for point in ax.collections[0].get_paths()[0].vertices}
    assert corners == {(1, 1), (1, 5), (2, 2), (2, 6)}


def test_the_live_run_is_marked_by_name():
    _, ax = plt.subplots()
    plot_seeds(ax, ROWS, x="method", y="score", by="method")
    mark_live(ax, "CBM", 12.5)
    mark_live(ax, "mine", 1)
    assert ax.lines[4].get_xydata().tolist() == [[1, 12.5]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["this run"]
    with pytest.raises(ValueError, match="'CME' is not on the x axis"):
        mark_live(ax, "CME", 1)
    with pytest.raises(ValueError, match="No column 'scores'"):
        plot_seeds(ax, ROWS, x="n", y="scores")


def test_one_legend_lists_each_label_once():
    figure, axes = plt.subplots(1, 2)
    for ax, labels in zip(axes, ["ab", "bc"], strict=True):
        for label in labels:
            ax.plot([], label=label)
    axes[0].legend()
    one_legend(figure, axes, {"c": "C"})
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "b", "C"]
    assert axes[0].get_legend() is None
    plt.close(figure)


def test_maths_in_a_caption_needs_no_typesetter(shown):
    show(np.zeros((4, 4)), caption=r"$R^2$ at $\lambda < 1$.", alt="Black.")
    assert "<msup><mi>R</mi><mn>2</mn></msup>" in shown[0].html
    assert "\\" not in shown[0].html


def test_a_claim_is_shown_as_its_card(shown):
    found = claim("G7")
    assert show_claim(found) is found
    show_claim(found, rules=False)
    assert [each.html for each in shown] == [found._repr_html_()] * 2
    assert ["Rule:" in each.bundle["text/plain"] for each in shown] == [True, False]
