"""Declared vocabularies, and taggers that can pick more than the labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harness
from eurovoc import Term, Thesaurus
from harness import HarnessError, load_dataset
from harness.core import vocabulary
from harness.reports.leaderboard import leaderboard_tables
from tests.support import Names, run_demo, write_jsonl

SKILLS = ["cook", "cook rice", "rice", "drive", "sing", "swim", "write"]


@pytest.fixture
def folder():
    for split in ("train", "dev", "test"):
        rows = [{"id": split, "text": f"{split}: you cook rice", "labels": ["cook"]}]
        write_jsonl(Path(f"d/{split}.jsonl"), rows)
    Path("d/skills.csv").write_text("id,name\n" + "".join(f"{s},{s}\n" for s in SKILLS))
    return Path("d")


def test_a_vocabulary_is_ranked_whole_and_every_table_says_so(folder):
    (folder / "dataset.yaml").write_text("taxonomy: skills.csv\nlabel_space: observed")
    observed = run_demo("label_match", dataset=folder)
    (folder / "dataset.yaml").write_text("labels: skills.csv")
    whole = run_demo("label_match", dataset=folder)
    assert (observed.metrics["P@1"], whole.metrics["P@1"]) == (1, 0)
    titles = sorted(
        table.title.rpartition(", ")[2] for table in leaderboard_tables(Path("results"))
    )
    assert titles == ["all labels", "observed labels"]
    for settings, size in (
        ("taxonomy: skills.csv", 7),
        ("labels: skills.csv\nlabel_space: observed", 1),
    ):
        (folder / "dataset.yaml").write_text(settings)
        assert len(load_dataset(folder).labels) == size


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", "\ufeff" + "\r\n".join(f" {skill} " for skill in SKILLS) + "\r\n\r\n"),
        ("v.csv", "Name\n" + "\n".join(reversed(SKILLS))),
        ("v.txt", "id\tname\n" + "".join(f"{skill}\t{skill}\n" for skill in SKILLS)),
        ("v.jsonl", "".join(f'{{"id": "{skill}"}}\n' for skill in SKILLS)),
    ],
)
def test_every_form_of_a_vocabulary_gives_the_same_labels(folder, name, content):
    (folder / "dataset.yaml").write_text("labels: skills.csv")
    expected = load_dataset(folder).thesaurus_fingerprint
    (folder / name).write_bytes(content.encode())
    (folder / "dataset.yaml").write_text(f"labels: {name}")
    assert load_dataset(folder).thesaurus_fingerprint == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("label_space: all", "needs a vocabulary"),
        ("labels: skills.csv\ntaxonomy: skills.csv", "not both"),
        ("labels: absent.csv", "Cannot read .*absent.csv"),
        ("labels: short.txt", "the label 'cook' is not in the vocabulary"),
    ],
)
def test_a_vocabulary_that_does_not_fit_is_refused(folder, settings, message):
    (folder / "short.txt").write_text("sing")
    (folder / "dataset.yaml").write_text(settings)
    with pytest.raises(HarnessError, match=message):
        load_dataset(folder)


def test_a_folder_with_a_vocabulary_needs_no_training_file(folder):
    (folder / "train.jsonl").unlink()
    with pytest.raises(HarnessError, match="no train file"):
        load_dataset(folder)
    (folder / "dataset.yaml").write_text("labels: skills.csv")
    assert run_demo("label_match", dataset=folder).metrics["R@3"] == 1


@pytest.mark.slow
def test_a_tagger_shares_a_ranking_only_where_it_picks_among_the_same_labels(
    demo, toys, monkeypatch
):
    kept = [column for column, name in enumerate(demo.labels.names) if name not in ("wine", "coal")]
    labels = harness.LabelSpace(demo.labels.ids_at(kept), demo.labels.thesaurus)
    splits = {name: replace(split, gold=split.gold[:, kept]) for name, split in demo.splits.items()}
    data = harness.Dataset("fewer", "concepts", labels, splits)
    scorer = run_demo(dataset=data, overrides={"thresholds.gold-subdomains": 1})

    def tag(self, questions):
        """The same picks as the scorer's, and the named terms that are no labels."""
        return [
            harness.TaggedList(
                np.array(q.choices.spans),
                np.array([float(term.name in q.document.title) for term in q.choices.categories]),
            )
            for q in questions
        ]

    monkeypatch.setattr(Names, "tag", tag, raising=False)
    tagger = run_demo(dataset=data, overrides={"bonus": 2})
    assert tagger.metrics["relaxed/P"] < scorer.metrics["relaxed/P"]  # The paper's protocol.
    rows = [r for r in harness.leaderboard() if r["protocol"] != "open" and r["sample"] == "full"]
    shared, other = (
        [r for r in rows if r["picks_beyond_labels"] == flag] for flag in (False, True)
    )
    assert [row["metrics"]["relaxed/F1"] for row in shared] == [scorer.metrics["relaxed/F1"]] * 2
    assert shared[0]["table"] == shared[1]["table"] != other[0]["table"]
    assert shared[0]["intervals"] == shared[1]["intervals"] != other[0]["intervals"]
    assert [row["run"] for row in other] == [tagger.record.run]


def test_a_vocabulary_in_arrays_is_the_thesaurus_of_its_terms(monkeypatch):
    monkeypatch.setattr(vocabulary, "_TERMS_AT_ONCE", 2)
    terms = [Term("concept", "b", 'B "terms": ['), Term("concept", "é", "E", ("z", "y"))]
    terms.append(Term("concept", "a", "A"))
    plain = Thesaurus("v", terms, domain_of=(), memberships=())
    flat = vocabulary.Vocabulary("v", {t.id: t.name for t in terms}, {"é": ("z", "y")})
    assert (flat.fingerprint, flat.to_json()) == (plain.fingerprint, plain.to_json())
    labels = harness.LabelSpace(["é", "a", "other"], flat)
    assert (labels.names, labels.lists) == (["A", "other", "E"], [])
    assert "concepts" not in vars(flat)
    assert labels.terms == harness.LabelSpace(labels.ids, plain).terms
