"""AttentionXML and BERT-LWAN, on LibMultiLabel's neural part."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import harness
from approaches.libmultilabel import neural
from approaches.libmultilabel.word_vectors import read_vectors
from harness.backbones import resolve_backbone
from harness.plugins.registry import load_approach
from tests.support import run_demo

pytestmark = pytest.mark.usefixtures("environments")
QUICK = {"batch_size": 16, "max_seq_length": 64, "learning_rate": 0.01}
LEARNING = {
    "attention_xml": QUICK | {"epochs": 8, "rnn_dim": 32, "beam_width": 5},
    "bert_lwan": QUICK | {"epochs": 8, "learning_rate": 0.05},
}
SMALL = {
    "attention_xml": QUICK | {"word_vectors": "random", "embed_dim": 8, "rnn_dim": 16},
    "bert_lwan": QUICK | {"learning_rate": 0.002},
}
# Compares the fast way to the token states with the library's own.
SAME_STATES = """
import torch
from attention_xml_networks import ClusterNetwork, token_states
network = ClusterNetwork(torch.randn(9, 4), 3, 6, [5]).eval()
ids = torch.tensor([[3, 4, 0, 0], [5, 6, 7, 8], [2, 0, 0, 0]])
expected = network.encoder(network.embedding(ids), torch.tensor([2, 4, 1]))
for found, theirs, length in zip(token_states(network, ids), expected, (2, 4, 1), strict=True):
    torch.testing.assert_close(found[0], theirs[:length])
"""


def fitted(approach, backbone, rows, labels, on_epoch=None, **settings):
    texts, columns = zip(*rows, strict=True)
    documents = [harness.Document(str(number), body=text) for number, text in enumerate(texts)]
    train = harness.Split(documents, harness.indicator_matrix(columns, labels))
    context = harness.Context(
        harness.LabelSpace([f"label{number}" for number in range(labels)]),
        chosen_backbone=resolve_backbone(str(backbone)),
        on_epoch=on_epoch and (lambda _, validate: on_epoch(model, validate)),
    )
    kind = load_approach(approach)
    model = kind(kind.config_type(**SMALL[approach] | settings), context)
    model.fit(train, train)
    return model


def scores_of(model, *texts):
    return harness.score_densely(model, [harness.Document(text, body=text) for text in texts])


@pytest.mark.library
@pytest.mark.parametrize("approach", LEARNING)
def test_it_learns_and_its_pack_gives_the_same_scores(approach, demo, tiny_bert):
    run = run_demo(approach, recipe="cpu", backbone=tiny_bert, overrides=LEARNING[approach])
    assert run.metrics["RP@5"] > 0.6  # The most frequent labels alone give a third.
    model = harness.load_model(harness.pack(run, "model.zip", with_backbone=True))
    scores = harness.score_densely(model.approach, demo.splits["test"].documents)
    assert scores == pytest.approx(harness.dense_scores(run.scores().matrix), abs=1e-5)
    kinds = {path.suffix for path in (run.folder / "model").rglob("*.*")}
    assert kinds == {".json", ".npy", ".npz", ".safetensors"}


@pytest.mark.library
@pytest.mark.parametrize("approach", SMALL)
def test_the_best_epoch_is_kept_and_patience_ends_the_training(approach, tiny_bert):
    headlines, scores, validated = iter([0.1, 0.5, 0.2, 0.5]), [], []

    def on_epoch(model, validate):
        validated.append(validate)
        if not validate:
            return {}
        scores.append(scores_of(model, "wine"))
        return {"RP@5": next(headlines)}

    rows = [("wine", [0]), ("coal", [1])] * 4
    model = fitted(approach, tiny_bert, rows, 2, on_epoch, epochs=9, patience=2)
    kept = scores_of(model, "wine")
    assert [np.array_equal(kept, own) for own in scores] == [False, True, False, False]
    # The epochs of AttentionXML's first network come first, and it stops by its own loss.
    first_level = len(validated) - 4
    assert validated == [False] * first_level + [True] * 4
    assert (first_level > 0) == (approach == "attention_xml")
    assert model.context.notes.metrics["best_epoch"] == first_level + 2


@pytest.mark.library
@pytest.mark.parametrize("approach", SMALL)
def test_it_trains_with_empty_and_unlabelled_documents_and_few_labels(approach, tiny_bert):
    rows = [("wine grape", [1]), ("coal mine", [0])] * 30 + [("", [1]), ("weather", [])]
    model = fitted(approach, tiny_bert, rows, 2, epochs=40)
    assert scores_of(model, "wine grape", "coal mine").argmax(axis=1).tolist() == [1, 0]


@pytest.mark.library
def test_attention_xml_scores_the_labels_of_its_beam_among_thousands(tiny_bert):
    rows = [(f"wine w{number}", range(number, 2500, 50)) for number in range(50)]
    model = fitted("attention_xml", tiny_bert, rows, 2500, epochs=1, beam_width=4)
    # There are 512 clusters, each of four or five labels.
    assert 16 <= np.count_nonzero(scores_of(model, "wine") != harness.NO_SCORE) <= 20


@pytest.mark.library
def test_the_fused_lstm_gives_the_states_of_the_library():
    neural.ENVIRONMENT.install()
    command = [neural.ENVIRONMENT.python, "-B", "-c", SAME_STATES]
    folder, variables = Path(neural.__file__).parent, neural.ENVIRONMENT.variables
    ended = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=False)
    assert ended.returncode == 0, ended.stderr.decode()


@pytest.mark.library
def test_attention_xml_starts_from_a_file_that_its_saved_model_does_not_need(tiny_bert):
    path = harness.data_folder() / "word_vectors/own.txt"
    path.parent.mkdir(parents=True)
    path.write_text("wine 1 0 1\ncoal 0 1 -1\n")
    rows = [("Wine grape", [1]), ("coal mine 1990", [0])] * 30
    model = fitted("attention_xml", tiny_bert, rows, 2, epochs=8, word_vectors="own.txt")
    assert model.context.notes.metrics["share_of_words_with_vectors"] == 0.5
    path.unlink()
    (saved := Path("saved")).mkdir()
    model.save(saved)
    loaded = type(model)(model.config, harness.Context(model.labels))
    loaded.load(saved)
    words = "wine", "coal", "grape", "mine"
    wine, coal, grape, mine = scores = scores_of(loaded, *words)
    assert np.array_equal(scores, scores_of(model, *words))
    assert wine != pytest.approx(coal) and grape == pytest.approx(mine)  # These two have no vector.


def test_attention_xml_never_goes_on_without_its_word_vectors(demo):
    kind = load_approach("attention_xml")
    approach = kind(kind.config_type(), harness.Context(demo.labels))
    with pytest.raises(harness.HarnessError, match=r"glove\.840B\.300d\.txt are missing.*cpu"):
        approach.fit(demo.splits["train"], demo.splits["validation"])


@pytest.mark.parametrize(
    "content",
    [
        "año 1 2\nother 5 6\nwine 3 4\n",
        "\ufeffaño 1 2 \r\n\r\nwine\t3\t4",
        "3 2\naño 1 2\nwine 3 4\nwine list 7 8\n",
    ],
)
def test_word_vectors_are_read_as_their_tools_write_them(content):
    (path := Path("vectors.txt")).write_bytes(content.encode())
    assert read_vectors(path, ["wine", "coal", "año"]).tolist() == [[3, 4], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"coal 1 2\nwine 3\n", "Line 2 .* 2 numbers"),
        (b"wine nan 2\n", "Line 1 "),
        (b"PK\x03\x04 \xff \x00", "must be unpacked text"),
        (b"other 1 2\n", "none of the training split's words"),
    ],
)
def test_a_bad_file_of_word_vectors_is_refused(content, message):
    (path := Path("vectors.txt")).write_bytes(content)
    with pytest.raises(harness.HarnessError, match=message):
        read_vectors(path, ["wine", "coal"])


@pytest.mark.slow
@pytest.mark.parametrize("word_vectors", ["backbone", "random"])
def test_attention_xml_reads_no_more_than_it_says(word_vectors, demo, tiny_bert):
    kind, train = load_approach("attention_xml"), demo.split("train", 5)
    context = harness.Context(demo.labels, chosen_backbone=resolve_backbone(str(tiny_bert)))
    approach = kind(kind.config_type(word_vectors=word_vectors, max_seq_length=6), context)
    approach.prepare(train)
    assert approach.inputs(train.documents).shape == (5, 6)
