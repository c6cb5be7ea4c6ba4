import numpy as np
import pytest

import harness
from tests.support import Names, NamesConfig, run_demo

REFIT = {"refit": True}
FITS = []


class StoppingConfig(harness.Config):
    bonus: float | str = "auto"


class Stopping(harness.ChoosingApproach[StoppingConfig]):
    """Chooses its bonus, and keeps the best of three epochs."""

    def choose(self, train, validation):
        return {"bonus": float(len(train))} if self.config.bonus == "auto" else {}

    def fit(self, train, validation):
        super().fit(train, validation)
        self.prior, figures = train.label_counts / len(train), []
        for self.sign in (-1, 1, 0):
            figures.append(self.context.end_epoch(train_loss=1)["RP@5"])
        self.sign = (-1, 1, 0)[np.argmax(figures)]
        FITS.append((len(train), validation.gold.nnz > 0, self.config.bonus, figures))

    def score(self, documents):
        named = [[name in d.title for name in self.labels.names] for d in documents]
        return self.prior + self.sign * self.config.bonus * np.array(named)

    def save(self, folder):
        super().save(folder)
        np.savez(folder / "own.npz", prior=self.prior, sign=self.sign)

    def load(self, folder):
        super().load(folder)
        with np.load(folder / "own.npz") as stored:
            self.prior, self.sign = stored["prior"], stored["sign"]


class Peeking(Names, harness.Approach[NamesConfig]):
    def fit(self, train, validation):
        self.prior = validation.label_counts
        raise AssertionError("It went on to train.")


@pytest.mark.slow
def test_a_refit_repeats_the_first_fits_choices_on_both_splits(demo):
    plain = run_demo(Stopping, sample=40)
    FITS.clear()
    run = run_demo(Stopping, sample=40, overrides=REFIT)
    first, second = FITS
    assert (first[:3], second) == ((40, True, 40), (80, False, 40, first[3]))
    record = run.record
    assert (record.train_documents, len(record.history)) == (80, 3)
    assert record.seconds >= record.stage_seconds["refit"] + record.stage_seconds["fit"]
    assert record.own_evaluations("validation") == plain.record.own_evaluations("validation")
    assert record.decider == plain.record.decider

    approach, test = harness.load_model(run).approach, demo.split("test", 40)
    counts = sum(demo.split(name, 40).label_counts for name in ("train", "validation"))
    assert (approach.prior.tolist(), approach.config.bonus) == ((counts / 80).tolist(), 40)
    assert (run.scores().matrix.toarray() == approach.score(test.documents)).all()

    assert harness.summary().to_json()[0]["cells"][0]["runs"] == [plain.record.run]
    assert "refit on train and validation" in harness.summary(approaches=record.hash).note
    assert harness.summary(approaches=record.hash).to_json()[0]["cells"][0]["refit"]
    rows = [row for row in harness.leaderboard() if row["protocol"] == "open"]
    zero_shot = {(row["refit"], row["metrics"]["zero/RP@5"] is None) for row in rows}
    assert zero_shot == {(False, False), (True, True)}
    for text in (harness.errors(run).introduction, harness.compare(run, plain).to_table().title):
        assert f"{record.run} (refit on train and validation)" in text


@pytest.mark.slow
def test_a_blend_is_refitted_exactly_if_its_members_are(toys):
    def run(approach, **changes):
        return run_demo(approach, sample=24, overrides=changes).record

    members = [run("names", bonus=bonus, refit=True).run for bonus in (1, 2)]
    with pytest.raises(harness.HarnessError, match="was refitted, and this run is not"):
        run("ensemble", runs=members)
    with pytest.raises(harness.HarnessError, match="was not refitted"):
        run("ensemble", runs=[members[0], run("names").run], refit=True)
    assert run("ensemble", runs=members, refit=True).train_documents == 48


class Untrained(Names):
    info = harness.ApproachInfo(learns_from="nothing")


@pytest.mark.parametrize(
    ("approach", "message"),
    [(Peeking, "uses the validation labels"), (Untrained, "learns nothing")],
)
def test_what_cannot_be_fitted_again_is_refused_before_it_trains(approach, message):
    with pytest.raises(harness.HarnessError, match=message):
        run_demo(approach, sample=24, overrides=REFIT)
