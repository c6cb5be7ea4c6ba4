"""The multi-answer paper's recipe, as one would write it with transformers' Trainer."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from seqeval.metrics import f1_score

from approaches.qa_multianswer.config import QaConfig
from harness.core.tagging import GoldPair
from harness.data.names import SplitName
from harness.metrics.names import Metrics

TAGS, IGNORED = np.array(["O", "I-CONCEPT"]), -100


def _example(pair: GoldPair, tokenizer: Any, config: QaConfig) -> dict[str, list[int]]:
    choices = pair.question.choices
    tokens = tokenizer(
        pair.question.document.title,
        choices.text,
        truncation="only_second",
        max_length=config.max_length,
        return_offsets_mapping=True,
    )
    answers = [span for span, gold in zip(choices.spans, pair.answers, strict=True) if gold]
    labels = [
        int(any(start < stop and first < end for first, stop in answers)) if part == 1 else IGNORED
        for part, (start, end) in zip(
            tokens.sequence_ids(), tokens.pop("offset_mapping"), strict=True
        )
    ]
    return {**tokens, "labels": labels}


def _strict_f1(output: Any) -> dict[str, float]:
    counted = output.label_ids != IGNORED
    gold, predicted = (
        [TAGS[row[kept]].tolist() for row, kept in zip(rows, counted, strict=True)]
        for rows in (output.label_ids, output.predictions.argmax(-1))
    )
    return {"strict/F1": f1_score(gold, predicted, zero_division=0)}


def train(
    pairs: Mapping[SplitName, Sequence[GoldPair]],
    backbone: Path,
    config: QaConfig,
    frozen_dropout: bool,
    padding: str,
) -> Metrics:
    """The last epoch's test figures."""
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
    model = transformers.AutoModelForTokenClassification.from_pretrained(backbone, num_labels=2)
    model.base_model.requires_grad_(False)
    model.base_model.encoder.layer[-1].requires_grad_(True)
    if not frozen_dropout:
        frozen = [model.base_model.embeddings, *model.base_model.encoder.layer[:-1]]
        for module in torch.nn.ModuleList(frozen).modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
    held = {
        name: [_example(p, tokenizer, config) for p in split_pairs]
        for name, split_pairs in pairs.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            scratch,
            num_train_epochs=config.epochs,
            learning_rate=config.learning_rate,
            weight_decay=config.weight_decay,
            per_device_train_batch_size=config.batch_size,
            per_device_eval_batch_size=config.batch_size,
            eval_strategy="epoch",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            use_cpu=True,
        )
        trainer = transformers.Trainer(
            model,
            arguments,
            data_collator=transformers.DataCollatorForTokenClassification(
                tokenizer, padding, config.max_length if padding == "max_length" else None
            ),
            train_dataset=held.pop("train"),
            eval_dataset=held,
            compute_metrics=_strict_f1,
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    logged = {key: value for entry in trainer.state.log_history for key, value in entry.items()}
    return {name: logged[f"eval_test_{name}"] for name in ("strict/F1", "loss")}
