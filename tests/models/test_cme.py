from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from conceptnb import data, models


class Foreign(nn.Module):
    """Not from this package. One layer sees the top row of the image, another the bottom row."""

    def __init__(self):
        super().__init__()
        self.rows = nn.ModuleDict({"top": nn.Identity(), "bottom": nn.Identity()})
        self.relu, self.unused = nn.ReLU(inplace=True), nn.Identity()

    def forward(self, x):
        top, bottom = self.rows["top"](x[:, 0, 0] - 0.5), self.rows["bottom"](x[:, 0, 1] - 0.5)
        top, bottom = self.relu(top), self.relu(bottom)
        return torch.stack([torch.full_like(top[:, 0], 0.25), top[:, 0]], 1)  # is the top lit?


@pytest.fixture(scope="module")
def lamps():
    """Two rows of noisy pixels, each lit or not. The label is "both"."""
    rng = np.random.default_rng(0)
    lit = rng.integers(2, size=(600, 2))
    images = (220 * lit[:, None, :, None] + rng.integers(30, size=(600, 1, 2, 40))).astype(np.uint8)
    whole = data.ConceptData.from_arrays(images, {"top": lit[:, 0], "bottom": lit[:, 1]})
    return whole.with_labels(lit.all(axis=1).astype(int), ["no", "both"])


def test_cme_finds_each_concept_in_its_layer_and_tells_accuracy_from_fidelity(lamps):
    training, test = lamps.split(0.7, 0.3, seed=0)
    cme = models.CME(Foreign(), ["rows.top", "rows.bottom"], rounds=5, seed=0)
    cme.fit_concepts(training.annotate(100, seed=0)).fit_labels(training)
    assert cme.layers_ == {"top": "rows.top", "bottom": "rows.bottom"}
    assert np.array_equal(cme.predict_concepts(test), test.concepts)
    assert cme.layer_accuracy(test).loc["rows.top", "bottom"] < 0.65
    fidelity = np.mean(test.labels == test.concept("top"))
    assert cme.score(test) == {"task_accuracy": 1, "fidelity": fidelity}
    assert "top <= 0.5" in cme.rules()
    assert "class: both" in cme.rules()


def test_activations_survive_a_later_in_place_layer_and_leave_no_hook(lamps):
    network = Foreign().train()
    hidden = models.activations(network, lamps, ["rows.top"])["rows.top"]
    assert np.allclose(hidden, lamps.images()[:, 0, 0] / 255 - 0.5, atol=1e-6)
    assert network.training
    assert not network.rows["top"]._forward_hooks


def test_a_network_may_return_anything(lamps):
    class Both(Foreign):
        def forward(self, x):
            return {"logits": super().forward(x)}

    assert models.activations(Both(), lamps, ["rows.top"])["rows.top"].shape == (600, 40)


def test_a_wrong_layer_name_lists_the_right_ones(lamps):
    with pytest.raises(ValueError, match=r"No layer 'fc'\. Choose from: rows, rows\.top, rows\.b"):
        models.CME(Foreign(), ["fc"], seed=0).fit_concepts(lamps)


@pytest.mark.parametrize("layer", ["unused", "relu"])
def test_a_layer_that_runs_never_or_twice_is_refused(lamps, layer):
    with pytest.raises(ValueError, match=f"'{layer}' must run once"):
        models.activations(Foreign(), lamps, [layer])


@pytest.mark.parametrize("kind", ["boosted", "forest"])
@pytest.mark.parametrize("width", [3, 40])
def test_the_probe_skips_missing_annotations_and_copes_with_a_constant_concept(width, kind):
    values = np.arange(90) % 3
    features = values[:, None] + np.zeros(width)
    concepts = np.stack([np.where(np.arange(90) < 30, values, -1), np.full(90, 4)], axis=1)
    probe = models.ConceptProbe(rounds=5, kind=kind, seed=0).fit(features, concepts)
    assert probe.predict(features).tolist() == [[value, 4] for value in values]


def test_cme_grows_a_forest_only_on_request(lamps):
    def ensemble(**options):
        cme = models.CME(Foreign(), ["rows.top"], rounds=2, seed=0, **options).fit_concepts(lamps)
        return type(cme.probes_["rows.top"].classifiers_[0]).__name__

    assert ensemble() == "GradientBoostingClassifier"
    assert ensemble(probe="forest") == "ExtraTreesClassifier"
    with pytest.raises(ValueError, match="'boosted' or 'forest'; got 'trees'"):
        ensemble(probe="trees")


def test_the_tree_needs_labels(lamps):
    with pytest.raises(ValueError, match="no task labels"):
        models.CME(Foreign(), ["rows.top"], seed=0).fit_labels(replace(lamps, labels=None))


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_finds_a_balanced_exclusive_or_among_idle_concepts(seed):
    rooms = data.task(data.load("shapes3d-reduced"), "bin_scale_xor_bin_shape")
    seen = rooms.sample(4000, seed=seed)
    tree = models.label_tree(seen.concepts, seen.labels, seed=seed)
    assert tree.score(rooms.concepts, rooms.labels) == 1


class Tokens(nn.Module):
    """Behaves as a Hugging Face model does: named inputs, tuples inside, and named outputs."""

    def __init__(self, classes):
        super().__init__()
        self.block, self.classes = nn.Identity(), classes

    def forward(self, *, pixel_values):
        tokens = self.block((pixel_values[:, 2], None))[0]  # a token for each row of pixels
        logits = torch.zeros(len(tokens), self.classes)
        return {"logits": logits} if self.classes else {"last_hidden_state": tokens}


class Processor:
    model_input_names = ("pixel_values",)

    def __call__(self, images, input_data_format, return_tensors):
        assert (images[0].dtype, len(images[0])) == (np.uint8, 3)
        return {"pixel_values": torch.tensor(np.stack(images)) / 255}


@pytest.mark.parametrize(
    "preprocess", [Processor(), lambda x: {"pixel_values": x.expand(-1, 3, -1, -1)}]
)
def test_a_pretrained_networks_tokens_are_pooled(lamps, preprocess):
    rows = lamps.images()[:, 0] / 255
    for pool, wanted in [
        ("mean", rows.mean(1)),
        ("first", rows[:, 0]),
        (lambda tokens: tokens[:, 1], rows[:, 1]),
    ]:
        got = models.activations(Tokens(0), lamps, ["block"], preprocess=preprocess, pool=pool)
        assert np.allclose(got["block"], wanted, atol=1e-6)


@pytest.mark.parametrize("classes", [0, 2, 1000])
def test_fidelity_needs_logits_for_the_tasks_classes(lamps, classes):
    cme = models.CME(Tokens(classes), ["block"], preprocess=Processor(), rounds=5, seed=0)
    score = cme.fit_concepts(lamps[:100]).fit_labels(lamps).score(lamps)
    fidelity = np.mean(lamps.labels == 0) if classes == 2 else np.nan
    assert score == pytest.approx({"task_accuracy": 1, "fidelity": fidelity}, nan_ok=True)


def test_cme_reads_soft_and_continuous_concepts_from_features(birds):
    cme = models.CME(nn.Sequential(nn.Identity()), ["0"], rounds=20, probe="forest", seed=0)
    read = cme.fit_concepts(birds[:600]).predict_concepts(birds[600:])
    assert min(birds[600:].accuracy(read).values()) > 0.8
