"""Synthetic corpora of short documents with a long tail of labels."""

import json
from pathlib import Path

import numpy as np

WORDS, VOCABULARY, LABELS_A_TOPIC = 40, 500_000, 30
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]


def _zipf(rng: np.random.Generator, choices: int, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers below `choices`, where n comes about 1 / (n + 1) as often as 0."""
    return (np.exp(rng.random(shape) * np.log(choices + 1)) - 1).astype(int)


def write_corpus(folder: Path, sizes: dict[str, int], labels: int, gold: int = 4) -> Path:
    """Every label is used if there are enough documents.

    A document's labels are mostly of one topic. A third of its words depend on its labels and
    their topic. The others follow Zipf's law, so some are in nearly every document.
    """
    folder.mkdir(parents=True)
    rng, count = np.random.default_rng(0), sum(sizes.values())
    in_turn = -(-labels // count)
    own = rng.permutation(count)[:, None] * in_turn + np.arange(in_turn)
    topics = own[:, :1] % labels // LABELS_A_TOPIC
    nearby = topics * LABELS_A_TOPIC + _zipf(rng, LABELS_A_TOPIC, (count, gold - 2))
    assigned = np.hstack([own, nearby, _zipf(rng, labels, (count, 1))]) % labels
    telling = np.hstack(
        [assigned[:, -gold:], assigned[:, -gold:], np.repeat(topics + labels, 5, 1)]
    )
    words = (telling * 7919 + rng.integers(6, size=telling.shape) * 104_729) % VOCABULARY
    words = np.hstack([words, _zipf(rng, VOCABULARY, (count, WORDS - words.shape[1]))])
    words, rows = rng.permuted(words, axis=1), iter(range(count))
    for split, size in sizes.items():
        with (folder / f"{split}.jsonl").open("w") as file:
            for _, row in zip(range(size), rows, strict=False):
                text = " ".join(f"w{word}" for word in words[row].tolist())
                ids = [f"L{label}" for label in assigned[row].tolist()]
                print(json.dumps({"id": f"d{row}", "text": text, "labels": ids}), file=file)
    return folder


def _word(number: int) -> str:
    """Frequent words are short, as in a language."""
    number, syllables = number + 1, []
    while number:
        number, own = divmod(number - 1, len(_SYLLABLES))
        syllables.append(_SYLLABLES[own])
    return "".join(syllables)


def write_titles(folder: Path, titles: int = 650_000) -> Path:
    """Titles as a library's catalogue has them, in three files of 80%, 10% and 10%.

    There is one label for every five titles. A title has 2 to 5 labels, mostly of one topic, and 5
    to 14 words, of which nearly half depend on its labels. Words and labels follow Zipf's law.
    """
    folder.mkdir(parents=True)
    rng, labels, vocabulary = np.random.default_rng(0), max(titles // 5, 1), max(titles // 2, 999)
    own = rng.permutation(titles)[:, None] % labels
    topics = own // LABELS_A_TOPIC
    nearby = topics * LABELS_A_TOPIC + _zipf(rng, LABELS_A_TOPIC, (titles, 3))
    assigned = np.hstack([own, nearby[:, :1], _zipf(rng, labels, (titles, 1)), nearby[:, 1:]])
    assigned %= labels
    assigned[:, 1] = np.where(assigned[:, 1] == own[:, 0], own[:, 0] + 1, assigned[:, 1]) % labels
    counts, lengths = rng.integers(2, 6, titles), rng.integers(5, 15, titles)
    shape = (titles, 14)
    about = np.take_along_axis(assigned, rng.integers(counts[:, None], size=shape), axis=1)
    about = np.where(rng.random(shape) < 0.25, topics + labels, about)
    telling = (about * 7919 + _zipf(rng, 4, shape) * 104_729) % vocabulary
    words = np.where(rng.random(shape) < 0.45, telling, _zipf(rng, vocabulary, shape))
    spelt = list(map(_word, range(vocabulary)))
    ids = [f"L{label}" for label in rng.permutation(labels).tolist()]
    numbers = rng.permutation(titles).tolist()
    parts = np.split(np.arange(titles), [titles * 8 // 10, titles * 9 // 10])
    for split, rows in zip(("train", "dev", "test"), parts, strict=True):
        with (folder / f"{split}.jsonl").open("w") as file:
            for row in rows.tolist():
                title = " ".join(spelt[word] for word in words[row, : lengths[row]].tolist())
                gold = dict.fromkeys(ids[label] for label in assigned[row, : counts[row]].tolist())
                fields = {"id": f"d{numbers[row]}", "title": title.capitalize(), "labels": [*gold]}
                print(json.dumps(fields), file=file)
    return folder


def write_predictions(folder: Path, labels: int, ranked: int = 100) -> Path:
    """Rankings for the test split: its gold labels with high scores, among random ones."""
    rng, path = np.random.default_rng(0), folder / "predictions.jsonl"
    with (folder / "test.jsonl").open() as documents, path.open("w") as file:
        for document in map(json.loads, documents):
            drawn = zip(rng.integers(labels, size=ranked).tolist(), rng.random(ranked), strict=True)
            scores = {f"L{label}": score for label, score in drawn}
            scores |= {label: rng.uniform(0.9, 1.1) for label in document["labels"]}
            ranking = [{"id": label, "score": round(float(v), 4)} for label, v in scores.items()]
            print(json.dumps({"id": document["id"], "labels": ranking}), file=file)
    return path
