import html
import json
import re

import numpy as np
import pytest

from conceptnb.teaching import slider, sliders

TEXT = {"caption": "A caption.", "alt": "A picture."}


def frames(output):
    return [json.loads(html.unescape(f)) for f in re.findall('data-frames="(.*?)"', output.html)]


def grey(a, b):
    return np.full((4, 4), a + b), f"{a}+{b}"


def test_every_combination_is_drawn_and_equal_frames_are_stored_once(shown):
    slider(grey, {"a": [0, 1], "b": {"none": 0, "one": 1, "two": 2}}, start={"b": 2}, **TEXT)
    (panel,) = frames(shown[0])
    assert panel["notes"] == ["0+0", "0+1", "0+2", "1+0", "1+1", "1+2"]
    assert panel["order"] == [0, 1, 2, 1, 2, 3]
    assert panel["labels"] == [["0", "1"], ["none", "one", "two"]]
    assert len(panel["images"]) == 4
    assert f'<img src="{panel["images"][2]}"' in shown[0].html
    assert [sliders.WIDGET in output.bundle for output in shown] == [False, True]


def test_separate_sliders_vary_one_argument_each(shown):
    slider(grey, {"a": [0, 1], "b": [5, 6, 7]}, start={"a": 1, "b": 6}, separately=True, **TEXT)
    assert [panel["notes"] for panel in frames(shown[0])] == [["0+6", "1+6"], ["1+5", "1+6", "1+7"]]


def test_the_widget_shows_the_frame_of_its_positions(monkeypatch):
    boxes, make = [], sliders._live_panel
    monkeypatch.setattr(sliders, "_live_panel", lambda *a: boxes.append(make(*a)) or boxes[-1])
    slider(grey, {"a": [0, 1], "b": [5, 6, 7]}, **TEXT)
    view, a, b = boxes[0].children
    a.index, b.index = 1, 2
    assert "1+7" in view.value


def test_a_float_start_need_not_be_exact(shown):
    slider(lambda x: np.full((4, 4), x), {"x": np.arange(5) * 0.1}, start={"x": 0.3}, **TEXT)
    assert 'value="3"' in shown[0].html
    assert 'aria-valuetext="0.3"' in shown[0].html


@pytest.mark.parametrize(
    ("values", "start", "message"),
    [
        ({"a": range(30), "b": range(30)}, {}, "900 frames.*separately=True"),
        ({"a": [1]}, {}, "at least two values"),
        ({"a": [1, 2]}, {"a": 3}, "cannot start at 3"),
        ({"a": [1, 2]}, {"b": 1}, "no others"),
        ({}, {}, "Expected sliders"),
    ],
)
def test_bad_sliders_are_refused_before_drawing(values, start, message):
    with pytest.raises(ValueError, match=message):
        slider(None, values, start=start, **TEXT)


def test_heavy_frames_are_refused_early():
    with pytest.raises(ValueError, match="first 3 of 50 frames already exceed"):
        slider(lambda s: np.random.default_rng(s).random((3, 256, 256)), {"s": range(50)}, **TEXT)
