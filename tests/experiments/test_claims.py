import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from scipy import stats

from conceptnb.errors import ConceptnbError
from conceptnb.experiments import Experiment, all_claims, claim, claims
from conceptnb.experiments.claims import Above, Below, Equivalent, Exceeds, Group, Within
from conceptnb.experiments.claims.cards import data_used
from conceptnb.experiments.claims.readings import READINGS
from conceptnb.experiments.claims.statements import STATEMENTS
from conceptnb.experiments.store import Table
from conceptnb.tools import cli

YES, NO, UNSURE, NOT_RUN = "reproduced", "not reproduced", "inconclusive", "not run"
GRID = [{"dataset": "toys", "source": "made-up", "model": model} for model in "abcd"]
MADE_UP = Experiment("made_up", "Tables written by the tests.", dict, lambda profile: GRID)
A, B, C, D = (Group("made_up", "score", {"model": model}) for model in "abcd")


def near(centre, spread=0.001):
    return [centre - spread, centre, centre + spread]


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """Store each model's scores by seed, make ``parts`` the only rule, and return its claim."""

    def judge(*parts, **scores):
        table = Table(MADE_UP, "laptop", tmp_path)
        for settings in GRID:
            for seed, score in enumerate(scores.get(settings["model"], [])):
                table.add(settings, seed, {"score": score}, {})
        rules = {id: [] for id in STATEMENTS} | {"K10": list(parts)}
        monkeypatch.setattr(claims, "all_rules", lambda: rules)
        monkeypatch.setattr(claims, "load", {"made_up": MADE_UP}.get)
        return claim("K10", folder=tmp_path)

    return judge


@pytest.mark.parametrize(
    ("part", "a", "b", "verdict"),
    [
        (Exceeds(A, B, by=0.05), near(0.9), near(0.8), YES),
        (Exceeds(A, B, by=0.05), near(0.8), near(0.9), NO),
        (Exceeds(A, B, by=0.05), near(0.82), near(0.8), NO),  # ahead, but short of the margin
        (Exceeds(A, B, by=0.05), near(0.8), near(0.8), NO),
        (Exceeds(A, B, by=0.05), near(0.85), near(0.8), UNSURE),
        (Exceeds(A, B), near(0.9, 0.1), near(0.8, 0.1), UNSURE),
        (Exceeds(A, B), near(0.9, 0.03), near(0.8, 0.03), UNSURE),  # only the own intervals overlap
        (Exceeds(A, B), [0.7] * 3, [0.7] * 3, NO),
        (Exceeds(A, B, by=0.1), [0.3] * 3, [0.2] * 3, YES),  # in floats, 0.3 - 0.2 < 0.1
        (Equivalent(A, B, within=0.02), near(0.81), near(0.8), YES),
        (Equivalent(A, B, within=0.02), near(0.9), near(0.8), NO),
        (Equivalent(A, B, within=0.02), near(0.8), near(0.9), NO),
        (Equivalent(A, B, within=0.02), near(0.8, 0.1), near(0.8, 0.1), UNSURE),
        (Above(A, 0.5), near(0.6), [], YES),
        (Above(A, 0.5), near(0.4), [], NO),
        (Above(A, 0.5), near(0.6, 0.1), [], UNSURE),
        (Below(A, 0.5), near(0.4), [], YES),
        (Below(A, 0.5), near(0.6), [], NO),
        (Below(A, 0.5), near(0.4, 0.1), [], UNSURE),
        (Within(A, 0.2, 0.4), near(0.3), [], YES),
        (Within(A, 0.2, 0.4), near(0.1), [], NO),
        (Within(A, 0.2, 0.4), near(0.5), [], NO),
        (Within(A, 0.2, 0.4), near(0.39, 0.01), [], UNSURE),
        (Above(A - B, 0), near(0.6, 0.2), near(0.5, 0.2), YES),  # the seeds' spread cancels
        (Above(A - B, 0), near(0.5, 0.2), near(0.6, 0.2), NO),
        (Exceeds(A, B), [0.9, 0.9], near(0.1), UNSURE),
        (Exceeds(A, B), [0.1], near(0.9), UNSURE),
        (Exceeds(A, B), near(0.9), [], NOT_RUN),
        (Above(A, 0.5), [], [], NOT_RUN),
        (Above(A, 0.5), [0.9, 0.9, 0.9, None], [], UNSURE),  # a diverged seed is not dropped
    ],
)
def test_each_kind_of_rule_points_either_way(judge, part, a, b, verdict):
    assert judge(part, a=a, b=b).verdict == verdict


def test_intervals_are_student_and_welch(judge):
    a, b = [0.7, 0.9, 0.85], [0.5, 0.52, 0.6, 0.41]
    one, two = judge(Above(A, 0), Exceeds(A, B), a=a, b=b).findings
    assert (one.low, one.high) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (two.low, two.high) == pytest.approx(welch)
    assert (two.estimate, two.seeds) == (pytest.approx(np.mean(a) - np.mean(b)), 3)


def test_a_difference_of_differences(judge):
    scores = {"a": near(0.9), "b": near(0.5, 0.002), "c": near(0.9), "d": near(0.8, 0.002)}
    found = judge(Exceeds(A - B, C - D, by=0.2), Exceeds(C - D, A - B), **scores).findings
    assert [(f.verdict, round(f.estimate, 6)) for f in found] == [(YES, 0.3), (NO, -0.3)]


def test_several_rows_of_a_seed_count_only_when_all_are_stored(judge):
    def worst_score(rows):
        return rows.groupby("seed").score.min()

    both = {"model": ["a", "b"]}
    parts = [Above(Group("made_up", value, both), 0.5) for value in ("score", worst_score)]
    mean, worst = judge(*parts, a=[*near(0.9), 0.0], b=near(0.3)).findings
    assert (mean.estimate, mean.seeds, mean.verdict) == (0.6, 3, YES)
    assert (worst.estimate, worst.seeds, worst.verdict) == (0.3, 3, NO)
    assert "mean of 2 settings" in mean.rule
    assert worst.rule.startswith("worst score")


PARTS = {YES: Above(A, 0), NO: Below(A, 0), UNSURE: Above(A, 0.5), NOT_RUN: Above(D, 0)}


@pytest.mark.parametrize(
    ("parts", "overall"),
    [
        ([YES, YES], YES),
        ([YES, NO], NO),
        ([UNSURE, NO, NOT_RUN], NO),
        ([YES, UNSURE], UNSURE),
        ([YES, NOT_RUN], UNSURE),
        ([NOT_RUN, NOT_RUN], NOT_RUN),
        ([], NOT_RUN),
    ],
)
def test_the_overall_verdict(judge, parts, overall):
    found = judge(*map(PARTS.get, parts), a=near(0.5))
    assert found.verdict == overall
    assert [finding.verdict for finding in found.findings] == parts
    assert len(found.parts) == len(parts)


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (Group("made_up", "scor"), "no numeric result 'scor'.*score"),
        (Group("made_up", "score", {"modl": "a"}), "no setting 'modl'.*model"),
        (Group("made_up", lambda rows: rows.score, label="x"), "one value for each seed"),
    ],
)
def test_a_mistyped_rule_is_an_error(judge, group, message):
    with pytest.raises(ConceptnbError, match=message):
        judge(Above(group, 0), **dict.fromkeys("abcd", near(0.5)))


def test_the_command_and_the_displays(judge, tmp_path, capsys):
    parts = Exceeds(A, B, by=0.05, label="<toys>"), Above(C, 0)
    found = judge(*parts, a=near(0.9), b=near(0.8))
    rule = "score (model=a) exceeds score (model=b) by at least 0.05"
    shown = ["toys (made-up)", rule, "0.100 [0.098, 0.102]", 3, YES]
    assert found.parts.loc["<toys>"].tolist() == shown
    assert "&lt;toys&gt;" in found._repr_html_()

    assert cli.main(["claims", "k10", "--results", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    assert all(str(item) in text for item in [*shown, found.statement])

    assert cli.main(["claims", "--json", "--results", str(tmp_path)]) == 0
    listed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert [listed[9][key] for key in ("id", "verdict", "seeds")] == ["K10", UNSURE, 3]
    assert [part["estimate"] for part in listed[9]["parts"]] == [0.1, None]
    assert listed[9]["reported"] == READINGS["K10"].reported
    assert [listed[9]["parts"][0][key] for key in ("needs_low", "needs_high")] == [0.05, None]


def card_text(found):
    return " ".join(unescape(re.sub("<[^>]+>", " ", found._repr_html_())).split())


@pytest.mark.parametrize(
    ("part", "row"),
    [
        (Exceeds(A, B, by=0.02), "✓ toys needs over +2 points +10.0 points [+9.8, +10.2]"),
        (Exceeds(B, A), "✗ toys needs a lead −10.0 points [−10.2, −9.8]"),
        (Equivalent(A, B, within=0.03), "✗ toys needs −3 to +3 points +10.0 points"),
        (Above(A, 0.9), "? toys needs over 90% 90.0% [89.8, 90.2]"),
        (Below(B, 0.07), "✗ toys needs under 7% 80.0%"),
        (Within(A, 0.58, 0.95), "✓ toys needs 58 to 95% 90.0%"),
        (Exceeds(C, B), "? toys needs a lead; the two sides' own intervals overlap +10.0 points"),
        (Above(D, 0.5), "– toys needs over 50% not run Nothing is stored for the laptop profile."),
    ],
)
def test_a_card_gives_each_part_in_a_readers_units(judge, part, row):
    assert row in card_text(judge(part, a=near(0.9), b=near(0.8), c=near(0.9, 0.04)))


def test_a_card_sets_the_papers_figure_beside_ours(judge):
    found = replace(judge(Above(A, 0.8), a=[0.9, 0.92]), id="G3")  # a score, not a percentage
    text = card_text(found)
    assert text.startswith(f"G3 ? inconclusive {found.statement}")
    assert f"{found.paper}, {found.where}. {READINGS['G3'].reported}" in text
    assert "needs over 0.8; fewer than 3 seeds 0.91 [0.78, 1.04]" in text
    assert text.endswith("2 seeds · laptop profile · made-up toys")


def test_a_card_names_stand_ins_and_leaves_out_data_that_was_not_run():
    assert data_used(claim("G2")) == "rendered dSprites, rendered robot arm (a stand-in for MPI3D)"


def test_a_forecast_keeps_the_mean_and_spread_and_adds_seeds(judge):
    a, b = [0.7, 0.9, 0.85], [0.5, 0.72, 0.6]
    stored = judge(Above(A, 0.7), Exceeds(A, B, by=0.3), Above(D, 0), a=a, b=b)
    assert [found.verdict for found in stored.findings] == [UNSURE, UNSURE, NOT_RUN]
    assert claims.forecast(stored, 3).findings == stored.findings

    one, two, absent = claims.forecast(stored, 30).findings
    expected = stats.t.interval(0.95, 29, np.mean(a), np.std(a, ddof=1) / np.sqrt(30))
    assert (one.low, one.high) == pytest.approx(expected)
    assert two.estimate == pytest.approx(stored.findings[1].estimate)
    assert [one.verdict, two.verdict, absent.verdict] == [YES, NO, NOT_RUN]
    assert (one.seeds, one.outcome) == (30, "reproduced (a forecast)")
    with pytest.raises(ConceptnbError, match="at least 3 seeds"):
        claims.forecast(stored, 2)


@pytest.mark.parametrize(
    ("arguments", "message"), [(["K13"], "Unknown claim"), (["--results", "absent"], "no folder")]
)
def test_the_command_names_a_wrong_argument(arguments, message, capsys):
    assert cli.main(["claims", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_all_22_claims_have_rules_that_fit_the_laptop_grids():
    ids = [f"K{n}" for n in range(1, 13)] + [f"G{n}" for n in range(1, 11)]
    found = all_claims()
    assert [one.id for one in found] == list(claims.all_rules()) == list(READINGS) == ids
    assert [one.id for one in found for f in one.findings if "grid matches" in f.note] == []
