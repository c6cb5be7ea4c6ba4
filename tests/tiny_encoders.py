"""A tiny random model of each encoder family, with a tokenizer of that family's own kind."""

import io
import json

import torch
import transformers
from transformers import AutoConfig, AutoModel

from harness.data.builtin.demo import demo_corpus, demo_thesaurus

_RELATIVE = {
    "relative_attention": True,
    "position_buckets": 32,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
_ROBERTA = {"max_position_embeddings": 514, "type_vocab_size": 1}
# The model type, the tokenizer, and the settings that set the published checkpoints apart.
FAMILIES = {
    "bert": ("bert", "Bert", {}),
    "distilbert": ("distilbert", "Bert", {"hidden_dim": 32}),
    "roberta": ("roberta", "Roberta", _ROBERTA),
    "xlm-roberta": ("xlm-roberta", "XLMRoberta", _ROBERTA),
    "mpnet": ("mpnet", "MPNet", {"max_position_embeddings": 514}),
    "electra": ("electra", "Bert", {"embedding_size": 8}),
    "albert": ("albert", "Albert", {"embedding_size": 8}),
    "deberta-v2": ("deberta-v2", "DebertaV2", _RELATIVE | {"conv_kernel_size": 3}),
    "deberta-v3": ("deberta-v2", None, _RELATIVE),
    "longformer": ("longformer", "Roberta", _ROBERTA | {"attention_window": 32}),
    "modernbert": (
        "modernbert",
        "Roberta",
        {"max_position_embeddings": 512, "local_attention": 16},
    ),
}


def _texts():
    texts = [example.document.text for example in demo_corpus().splits["train"][:100]]
    return [*texts, ",".join(node.name for node in demo_thesaurus().root.descendants).lower()]


def _save_sentencepiece_only(folder):
    """As deberta-v3-base comes: with spm.model, and no tokenizer.json."""
    import sentencepiece

    special = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(_texts()).splitlines()),
        model_writer=(model := io.BytesIO()),
        vocab_size=200,
        minloglevel=2,
        num_threads=1,
        **{f"{name}_id": number for number, name in enumerate(special)},
        **{f"{name}_piece": piece for name, piece in special.items()},
    )
    (folder / "spm.model").write_bytes(model.getvalue())
    (folder / "tokenizer_config.json").write_text(json.dumps({"vocab_type": "spm"}))


def build_tiny_encoder(folder, family):
    model_type, tokenizer_name, settings = FAMILIES[family]
    folder.mkdir(parents=True)
    settings = {"pad_token_id": 0} | settings
    if tokenizer_name:
        untrained = getattr(transformers, f"{tokenizer_name}Tokenizer")()
        tokenizer = untrained.train_new_from_iterator([_texts()], 500, show_progress=False)
        tokenizer.save_pretrained(folder)
        settings["pad_token_id"] = tokenizer.pad_token_id
        if settings.items() >= _ROBERTA.items():  # 512 positions follow the padding index.
            settings["max_position_embeddings"] = 513 + tokenizer.pad_token_id
    else:
        _save_sentencepiece_only(folder)
    if family == "modernbert":
        settings |= dict.fromkeys((f"{name}_token_id" for name in ("bos", "eos", "cls", "sep")), 0)
    if family != "distilbert":
        settings["intermediate_size"] = 32
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    # Large weights, so that a wrong split of the layers changes the output clearly.
    config = AutoConfig.for_model(
        model_type, vocab_size=520, initializer_range=0.3, **sizes, **settings
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder
