"""The metrics, the tag alignment and the readers, on generated cases that never change."""

import csv
import json
import math
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from seqeval.metrics.sequence_labeling import get_entities

from approaches.qa_multianswer.windows import WindowBuilder
from eurovoc import CategoryList, Term
from harness import NO_LABEL, NO_SCORE, HarnessError, indicator_matrix, ranking_metrics, top_k
from harness.backbones import resolve_backbone
from harness.core.config import read_yaml
from harness.core.scores import scored_entries
from harness.data.inputs import read_documents
from harness.evaluation.predictions import read_predictions
from harness.evaluation.thresholds import best_threshold
from harness.metrics.spans import span_counts
from harness.neural import load_tokenizer

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@st.composite
def scored(draw):
    """Scores with many ties and gaps, and gold labels. Wide ones take `top_k`'s quick path."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 6)), draw(st.integers(1, 12) | st.integers(150, 400))
    scores = rng.integers(-1, draw(st.integers(0, 300)), shape).astype(np.float32)
    gold = rng.random(shape) < draw(st.floats(0, 0.5))
    scores += draw(st.integers(0, 100)) * gold
    scores[rng.random(shape) < draw(st.floats(0, 1))] = NO_SCORE
    return scores, gold


def ranking(row):
    return sorted(np.flatnonzero(row > NO_SCORE), key=lambda column: (-row[column], column))


def as_sparse(scores):
    rows, columns, values = scored_entries(scores)
    return sparse.csr_array((values, (rows, columns)), shape=scores.shape)


@pytest.mark.slow
@seeded
@given(scored(), st.integers(1, 12))
def test_top_k_is_a_whole_sort_cut_short(case, k):
    expected = [[*ranking(row), *[NO_LABEL] * k][:k] for row in case[0]]
    assert top_k(case[0], k).tolist() == top_k(as_sparse(case[0]), k).tolist() == expected


@seeded
@given(scored(), st.sampled_from([1, 3, 5, 10]))
def test_ranking_metrics_follow_their_definitions(case, k):
    scores, gold = case
    each = []
    for row, wanted in zip(scores, gold, strict=True):
        if count := wanted.sum():
            hits = [rank for rank, column in enumerate(ranking(row)[:k]) if wanted[column]]
            gain, ideal = (
                sum(1 / math.log2(rank + 2) for rank in ranks)
                for ranks in (hits, range(min(k, count)))
            )
            each.append([len(hits) / k, len(hits) / count, len(hits) / min(k, count), gain / ideal])
    found = ranking_metrics(scores, indicator_matrix([*map(np.flatnonzero, gold)], gold.shape[1]))
    expected = pytest.approx(np.mean(each, axis=0)) if each else [None] * 4
    assert [found[f"{name}@{k}"] for name in ("P", "R", "RP", "nDCG")] == expected


@seeded
@given(scored())
def test_no_threshold_beats_the_chosen_one(case):
    scores, gold = case

    def f1(threshold):
        chosen = scores >= threshold
        return 2 * (chosen & gold).sum() / max(chosen.sum() + gold.sum(), 1)

    best = max(map(f1, np.unique(scores[scores > NO_SCORE])), default=0)
    assert f1(best_threshold(scores[gold], scores)) == best


@seeded
@given(st.lists(st.tuples(st.booleans(), st.lists(st.booleans(), min_size=2)), min_size=1))
def test_strict_is_seqeval_and_relaxed_counts_categories(categories):
    """Each category is whether it is gold, and the tags of its separator and of its tokens."""
    predicted = np.array([tag for _, tags in categories for tag in tags])
    places = [[-1, *[n] * (len(tags) - 1)] for n, (_, tags) in enumerate(categories)]
    places = np.concatenate(places)
    gold = np.array([n >= 0 and categories[n][0] for n in places])
    ours, theirs = (
        set(get_entities(["I-CONCEPT" if tag else "O" for tag in tags]))
        for tags in (predicted, gold)
    )
    picked = [is_gold for is_gold, tags in categories if any(tags[1:])]
    assert span_counts(predicted, gold, places)[:, :3].tolist() == [
        [len(ours & theirs), len(ours), len(theirs)],
        [sum(picked), len(picked), len(theirs)],
    ]


@pytest.fixture(scope="module")
def tokenizer(tiny_bert):
    return load_tokenizer(resolve_backbone(str(tiny_bert)))


# Commas, accents, a letter that grows in lower case and one that the vocabulary lacks.
NAMES = st.text("ab ,-(É\u0130\u6f22", max_size=8).map(lambda rest: f"w{rest}".strip())


@pytest.mark.slow
@seeded
@given(NAMES, st.lists(st.tuples(NAMES, st.booleans()), min_size=1), st.text(), st.integers(40, 90))
def test_just_the_answers_tokens_are_tagged(tokenizer, heading, named, title, max_length):
    terms = tuple(Term("concept", str(n), name) for n, (name, _) in enumerate(named))
    choices = CategoryList(Term("subdomain", "", heading), terms)
    answers, shifts = np.array([is_gold for _, is_gold in named]), np.zeros(len(named))
    windows = WindowBuilder(tokenizer, max_length, 10).windows(title, choices, shifts)
    tagged = np.concatenate([w.sequence.ids[w.labels(answers) == 1] for w in windows])
    expected = " ".join(name.lower() for name, is_gold in named if is_gold)
    assert tagged.tolist() == tokenizer(expected, add_special_tokens=False)["input_ids"]
    assert max(map(len, windows)) <= max_length


# A text that starts with a bracket may be a written list, and line ends are made alike.
TEXTS = st.text(
    st.sampled_from(list(',;"\t\n \\')) | st.characters(codec="utf-8", exclude_characters="\r")
)
TEXTS = TEXTS.map(lambda text: f"x{text}")


@pytest.mark.slow
@seeded
@given(
    st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_comes_back_from_each_format(rows, delimiter, encoding, quoting):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"a.{suffix}") for suffix in ("csv", "jsonl", "parquet")]
        with paths[0].open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
                [("title", "text"), *rows]
            )
        lines = (json.dumps({"title": a, "text": b}, ensure_ascii=False) for a, b in rows)
        paths[1].write_text("\n".join(lines), encoding)
        pd.DataFrame(rows, columns=["title", "text"]).to_parquet(paths[2])
        for path in paths:
            assert [(found.title, found.body) for found in read_documents(path)] == rows


READERS = {
    "a.csv": (b'id,title,text\n1,"a, b",c\n2,d,e\n', read_documents),
    "a.jsonl": (b'{"id": 1, "title": "a", "text": ["b", "c"]}\n', read_documents),
    "b.jsonl": (b'{"id": "1", "labels": [{"id": 4, "score": 0.5}]}\n', read_predictions),
    "a.yaml": (b"a: {b: [1e-3, 2020-01-31]}\n", lambda path: [read_yaml(path)]),
}
SCRAPS = st.binary(max_size=3) | st.sampled_from([bytes([mark]) for mark in b'"[]{},:9\n!&*?'])


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
@settings(seeded, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 3), SCRAPS), min_size=1, max_size=3))
def test_a_mangled_file_is_read_or_refused_by_name(name, edits):
    content, read = READERS[name]
    for start, length, scrap in edits:
        content = content[:start] + scrap + content[start + length :]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        try:
            list(read(path))
        except HarnessError as error:
            assert name in str(error)
