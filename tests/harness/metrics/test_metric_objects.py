import dataclasses

import pytest

import harness
from harness.metrics.registry import find_metric, metric_named


def test_a_name_gives_the_member_of_its_family():
    metric = metric_named("few/RP@7")
    assert (metric.k, metric.has_test, metric.needs_threshold) == (7, True, False)
    assert metric.meaning.startswith("R-precision at 7: the correct labels among the top 7,")
    assert metric.meaning.endswith("Only labels with 1 to 49 training documents count.")
    assert (metric.format(0.81754), metric_named("hamming").format(0.00076)) == ("81.75", "0.076")


@pytest.mark.parametrize("name", ["P@K", "P@0", "few/PSP@5", "rare/RP@5", "micro-*"])
def test_no_other_name_is_a_metric(name):
    assert find_metric(name) is None


@pytest.mark.parametrize("name", ["R@101", "first-stage/RP@5", "macro-F1@5", "strict/accuracy"])
def test_what_a_run_keeps_no_statistics_of_has_no_paired_test(name):
    assert not metric_named(name).has_test


@pytest.mark.parametrize("name", ["hamming", "few/RP@5", "RP@7"])
def test_a_headline_is_a_ranking_metric_that_every_run_has(demo, name):
    with pytest.raises(harness.HarnessError, match="A headline is"):
        dataclasses.replace(demo, headline=name)
