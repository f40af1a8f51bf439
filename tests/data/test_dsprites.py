import numpy as np
import pytest

from conceptnb.data.rendered import dsprites


def every(shape=range(3), scale=range(6), orientation=range(40), x=(0, 13, 31), y=(0, 20, 31)):
    return np.stack(np.meshgrid(shape, scale, orientation, x, y), axis=-1).reshape(-1, 5)


def test_a_whole_turn_gives_the_same_picture():
    first, last = (dsprites.render(every(orientation=[k], x=range(32))) for k in (0, 39))
    np.testing.assert_array_equal(first, last)


def test_an_upright_square_is_where_its_classes_say():
    expected = np.zeros((64, 64), dtype=np.uint8)
    expected[6:26, 38:58] = 255  # 9.6 pixels either side of row 16 and column 48
    np.testing.assert_array_equal(dsprites.render(np.array([[0, 5, 0, 31, 0]]))[0, 0], expected)


def test_the_window_cuts_no_sprite(monkeypatch):
    classes = every(scale=[5], x=range(1, 31, 2), y=[15, 16])
    usual = dsprites.render(classes)
    monkeypatch.setattr(dsprites, "WINDOW", 32)
    np.testing.assert_array_equal(dsprites.render(classes), usual)


def test_the_heart_is_the_curve_in_its_docstring():
    t = np.linspace(0.3, 2.8, 50)
    u = np.sin(t) ** 3
    v = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    inwards = -1e-6 * np.sign(np.cos(t))
    assert dsprites.heart(u, v + inwards, a=1, b=1, lift=0).all()
    assert not dsprites.heart(u, v - inwards, a=1, b=1, lift=0).any()


def test_tint_colours_the_sprite_and_leaves_the_background_black():
    white = dsprites.render(every()[:2])
    tinted = dsprites.tint(white, [(1, 0, 1), (0, 1, 0.85)])
    assert tinted.dtype == np.uint8
    assert tinted.flags.c_contiguous
    for image, mask, colour in zip(tinted, white, [(255, 0, 255), (0, 255, 217)], strict=True):
        np.testing.assert_array_equal(image, (mask > 0) * np.array(colour)[:, None, None])
    assert dsprites.tint(white[:0], np.zeros((0, 3))).shape == (0, 3, 64, 64)


@pytest.mark.parametrize(
    ("channels", "colours", "message"),
    [
        (3, [(0, 1, 0)], "Expected images"),
        (1, (0, 1, 0), "Expected colours"),
        (1, [(0, 255, 0)], "0 to 1"),
        (1, [(0, np.nan, 0)], "0 to 1"),
    ],
)
def test_tint_refuses_bad_input(channels, colours, message):
    with pytest.raises(ValueError, match=message):
        dsprites.tint(np.zeros((1, channels, 64, 64), dtype=np.uint8), colours)
