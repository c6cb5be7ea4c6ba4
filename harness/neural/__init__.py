"""Neural building blocks for plugins. Importing this imports torch."""

from harness.neural.batches import TokenSequence, length_sorted_batches, pad
from harness.neural.classifier import FINE_TUNING_SEARCH, FineTuningConfig, SequenceNetwork
from harness.neural.cost import ReadingCost, announce_cost, tuning_cost
from harness.neural.embedding import Embedder
from harness.neural.encoder import Encoder
from harness.neural.frozen import FrozenStates, Precision
from harness.neural.loading import backbone_width, load_encoder, load_tokenizer
from harness.neural.losses import LOSS_SEARCH, LossConfig, MultiLabelLoss
from harness.neural.precision import Mixed, autocast
from harness.neural.reader import SegmentReader
from harness.neural.segments import Segment
from harness.neural.split_encoder import SplitEncoder
from harness.neural.tables import EmbeddingTable
from harness.neural.training import (
    OPTIMISER_SEARCH,
    Phase,
    TrainingConfig,
    require_output_memory,
    train_epochs,
)
from harness.neural.weights import load_trained, save_trained

__all__ = [
    "FINE_TUNING_SEARCH",
    "LOSS_SEARCH",
    "OPTIMISER_SEARCH",
    "Embedder",
    "EmbeddingTable",
    "Encoder",
    "FineTuningConfig",
    "FrozenStates",
    "LossConfig",
    "Mixed",
    "MultiLabelLoss",
    "Phase",
    "Precision",
    "ReadingCost",
    "Segment",
    "SegmentReader",
    "SequenceNetwork",
    "SplitEncoder",
    "TokenSequence",
    "TrainingConfig",
    "announce_cost",
    "autocast",
    "backbone_width",
    "length_sorted_batches",
    "load_encoder",
    "load_tokenizer",
    "load_trained",
    "pad",
    "require_output_memory",
    "save_trained",
    "train_epochs",
    "tuning_cost",
]
