"""Builders and toy plugins that several test modules share."""

import json
import os
import re
import signal
import string
import time
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest

import harness
from harness.data.builtin.demo import demo_corpus, demo_thesaurus
from harness.plugins.recipes import read_recipe
from harness.plugins.registry import load_approach
from harness.runs.plan import make_plan
from harness.runs.request import Request

REPOSITORY = Path(__file__).parents[1]
REAL_DATA = Path(os.environ.get("HARNESS_DATA") or "no-data").resolve()
TOY_PLUGINS = {name.lower(): f"tests.support:{name}" for name in ("Names", "Epochs", "Gated")}


class NamesConfig(harness.Config):
    bonus: float = 1.0


class Names(harness.Approach[NamesConfig]):
    """A label's share of the training documents, plus a bonus if the title names it."""

    documents_per_batch = 64

    def fit(self, train, validation):
        self.prior = train.label_counts / len(train)

    def score(self, documents):
        named = [[name in d.title for name in self.labels.names] for d in documents]
        return self.prior + self.config.bonus * np.array(named)

    def save(self, folder):
        np.save(folder / "prior.npy", self.prior)

    def load(self, folder):
        self.prior = np.load(folder / "prior.npy")


class Epochs(Names):
    def fit(self, train, validation):
        super().fit(train, validation)
        for loss in (0.5, 0.25):
            figures = self.context.end_epoch(train_loss=loss)
        self.context.log_metrics(told=figures.get("RP@5", 0))


# xr_transformer counts steps and not epochs, so even a small corpus would take thousands.
FEW_STEPS = {"matcher.max_steps": [2], "matcher.gradient_accumulation_steps": 2}


def only_members(*names):
    """The changes that switch the other members of auto off."""
    members = read_recipe("auto", None, None)[1]["members"]
    return {f"members.{name}": None for name in members if name not in names}


def marks_for(approach):
    """Installing every library would take CI too long, so it installs this one."""
    if approach == "xr_linear":
        return [pytest.mark.slow]
    return [pytest.mark.library] if load_approach(approach).info.environment else []


def with_marks(approaches):
    return [pytest.param(name, marks=marks_for(name)) for name in sorted(approaches)]


def run_demo(approach="names", **options):
    return harness.run(approach, **{"dataset": "demo", "mlflow": False} | options)


def plan_of(approach, data=None, **options):
    return make_plan(Request.of(approach, **{"dataset": "demo"} | options), data)


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def build_tiny_bert(folder, seed=0, old_style=False, position_scale=1):
    """A random BERT of three layers that knows the demo's words and spells out all others."""
    import torch
    from transformers import BertConfig, BertForPreTraining, BertModel

    texts = [example.document.text for example in demo_corpus().splits["train"]]
    texts += [node.name for node in demo_thesaurus().root.descendants]
    words = sorted(set(re.findall(r"[a-z]{2,}", " ".join(texts).lower())))
    letters = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters]
    vocabulary += [*(f"##{letter}" for letter in letters), *words]
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
    )
    torch.manual_seed(seed)
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    if not old_style:
        model = BertModel(config)
        model.embeddings.position_embeddings.weight.data *= position_scale
        model.save_pretrained(folder)
        return folder
    # As in 2020: pre-training heads, gamma and beta, the old pickle format and no model type.
    weights = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): (
            tensor + 0.01 * torch.randn_like(tensor)
        )
        for name, tensor in BertForPreTraining(config).state_dict().items()
    }
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    kept = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads")
    settings = {key: getattr(config, key) for key in (*kept, "intermediate_size")}
    (folder / "config.json").write_text(json.dumps(settings))
    return folder


def write_xml_export(folder, thesaurus):
    """A thesaurus in the layout of the official export."""
    links = thesaurus.to_json()["links"]

    def write(name, tags, rows):
        records = "".join(
            "<RECORD>"
            + "".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, row, strict=True))
            + "</RECORD>"
            for row in rows
        )
        head = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE ROOT SYSTEM "absent.dtd">\n'
        (folder / f"{name}.xml").write_text(f"{head}<ROOT>{records}</ROOT>", "utf-8")

    folder.mkdir(parents=True)
    for name, tag, level in (
        ("dom_en", "DOMAINE_ID", "domain"),
        ("thes_en", "THESAURUS_ID", "subdomain"),
        ("desc_en", "DESCRIPTEUR_ID", "concept"),
    ):
        terms = thesaurus.terms(level).values()
        write(name, (tag, "LIBELLE"), [(term.id, escape(term.name)) for term in terms])
    write("desc_thes", ("DESCRIPTEUR_ID", "THESAURUS_ID"), links["memberships"])
    write("relation_bt", ("SOURCE_ID", "CIBLE_ID"), links["broader"])
    write("relation_rt", ("DESCRIPTEUR1_ID", "DESCRIPTEUR2_ID"), links["related"])
    others = [
        (term.id, "".join(f"<UF_EL>{name}</UF_EL>" for name in 2 * term.alternative_names))
        for term in thesaurus.concepts.values()
    ]
    write("uf_en", ("DESCRIPTEUR_ID", "UF"), others)
    return folder


class GatedConfig(NamesConfig):
    fault: str | None = None
    # Each fit adds its process id to this file, and then waits for as long as FILE.hold exists.
    diary: str | None = None


class Gated(Names, harness.Approach[GatedConfig]):
    """Can be watched, held up and made to fail."""

    search_space = {"bonus": harness.Search(low=0.01, high=3, log=True)}  # noqa: RUF012

    def fit(self, train, validation):
        if self.config.diary:
            with Path(self.config.diary).open("a") as diary:
                print(os.getpid(), file=diary)
            while Path(f"{self.config.diary}.hold").exists():
                time.sleep(0.05)
        if self.config.fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.config.fault == "raise":
            raise ZeroDivisionError("made up")
        super().fit(train, validation)


def diary_of(name):
    return Path(name).read_text().split() if Path(name).exists() else []
