import numpy as np
import pytest

from conceptnb.data.rendered import shapes3d


def test_each_hue_paints_its_own_surface():
    red, cyan = 0, 5
    places = {"floor": (60, 5), "wall": (25, 5), "object": (45, 32)}
    for column, surface in enumerate(places):
        hues = [cyan if other == column else red for other in range(3)]
        image = shapes3d.render(np.array([[*hues, 3, shapes3d.CUBE, 7]]))[0]
        assert [name for name, at in places.items() if image[:, *at].argmin() == 0] == [surface]
        assert tuple(image[:, 2, 2]) == shapes3d.SKY


@pytest.mark.filterwarnings("error")
def test_every_view_is_a_different_picture():
    views = np.indices((1, 1, 1, 8, 4, 15)).reshape(6, -1).T  # all red: the hardest case
    assert len({image.tobytes() for image in shapes3d.render(views)}) == 480


def test_a_ray_along_an_axis_is_traced_like_any_other():
    start, ray = np.array([[0.0], [0.0], [5.0]]), np.array([[0.0], [0.0], [-1.0]])
    assert shapes3d._hit(shapes3d.CUBE, start, ray) == pytest.approx([4])
    assert shapes3d._hit(shapes3d.CAPSULE, start, ray) == pytest.approx([3])
    assert shapes3d._hit(shapes3d.SPHERE, start, -ray) == [np.inf]


def test_classes_run_in_the_order_of_the_official_animation(reference):
    """Its frames sweep every scale and orientation: each must match its own class best."""
    with np.load(reference / "shapes3d_official.npz") as official:
        frames = official["source"] == 2
        images, classes = official["imgs"][frames], official["latents_classes"][frames]
    drawn = shapes3d.render(classes).transpose(0, 2, 3, 1)[:, 1:63, 1:63].astype(int)
    best = [abs(drawn - image[1:63, 1:63]).sum(axis=(1, 2, 3)).argmin() for image in images]
    np.testing.assert_array_equal(classes[best], classes)
