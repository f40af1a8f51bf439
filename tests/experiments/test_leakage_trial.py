import numpy as np
import pytest

from conceptnb.experiments.leakage_trial import inside, partition, probe_leakage


@pytest.mark.parametrize("dataset", ["mnist", "dsprites"])
def test_no_picture_is_in_two_parts(dataset):
    pictures = [{image.tobytes() for image in part.images()} for part in partition(dataset, seed=0)]
    assert len(set.union(*pictures)) == sum(map(len, pictures))


def test_the_gates_see_only_fours_and_fives():
    parts = partition("mnist", seed=0)
    assert [len(part) for part in parts] == [640, 160, 200, 3200, 800]
    assert [part.concepts.any(axis=1).mean() for part in parts] == [1, 1, 1, 0, 0]


def test_the_label_inside_the_training_distribution_is_the_sprites_position():
    sprites = inside(partition("dsprites", seed=0).held_out)
    ink = sprites.images()[:, 0].sum(axis=1)
    centre = ink @ np.arange(64) / ink.sum(axis=1)
    assert sprites.labels.mean() == pytest.approx(0.5, abs=0.06)
    shift = centre[sprites.labels == 1].mean() - centre[sprites.labels == 0].mean()
    assert shift == pytest.approx(32 / 31, abs=0.15)


def test_a_probe_finds_a_faint_leak_and_a_gate_scales_it_by_coverage():
    labels = np.arange(400) % 2
    pair = [0.5 + 1e-5 * labels[:, None]] * 2, [labels] * 2
    assert float(probe_leakage(*pair)) == 1
    assert float(probe_leakage(*pair, [np.arange(400) < 100] * 2)) == pytest.approx(0.25)
    assert float(probe_leakage(*pair, [np.zeros(400, bool)] * 2)) == 0
    assert float(probe_leakage(*pair, [labels == 1] * 2)) == pytest.approx(0.5)  # the gate leaks
