"""Learn from out-of-fold features, and score with a first stage fitted on everything."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from approaches.rerank import defaults, folds
from approaches.rerank.boosting import (
    Examples,
    document_weights,
    require_lightgbm,
    train_trees,
)
from approaches.rerank.config import AUTO, Network, RerankConfig, Source, chosen
from approaches.rerank.fallback import (
    MEASURED_LABELS,
    Measure,
    blended,
    choose_blend,
    choose_ranking,
)
from approaches.rerank.families import FAMILIES
from approaches.rerank.first_stage import DOCUMENTS_AT_ONCE, FirstStage, fit_sources
from approaches.rerank.forest import Forest
from approaches.rerank.pairs import Pairs
from harness import (
    NO_SCORE,
    Approach,
    ApproachInfo,
    ChoosingApproach,
    Document,
    HarnessError,
    Search,
    Split,
    predictable_rows,
    score_sparsely,
    scored_entries,
    scores_at,
    scores_from_entries,
    without_ids,
)

if TYPE_CHECKING:
    from approaches.rerank.network import ListNetwork

# The first trees pick the candidates that the network reads. All of them together know the
# training documents so well that their pick would give away which candidates are right.
_SHORTLIST_TREES = 100
# Choices are made on this many validation documents at most.
_VALIDATION_DOCUMENTS = 20_000
# A source with less than this share of the best one's metric has nothing to read in the corpus.
_USELESS_SHARE = 0.05
_FEWEST_LABELLED = 10  # With fewer training documents, a fold may have no label to learn.
# None of these changes a feature, so all trials share the cached folds.
SEARCH_SPACE = {
    "boosting.learning_rate": Search(low=0.02, high=0.2, log=True),
    "boosting.leaves": Search(low=15, high=511, log=True),
    "boosting.smallest_leaf": Search(low=20, high=500, log=True),
    "boosting.feature_share": Search(low=0.15, high=0.9),
    "boosting.l2": Search(low=0.1, high=300, log=True),
}


def _with_other_labels(
    pairs: Pairs, probabilities: np.ndarray, lead: sparse.csr_array
) -> sparse.csr_array:
    """The labels that are no candidates keep the lead's order, below every candidate."""
    rows, columns, values = scored_entries(lead)
    floor, (lowest, widest) = np.ones(lead.shape[0]), np.zeros((2, lead.shape[0]), values.dtype)
    np.minimum.at(floor, pairs.rows, probabilities)
    np.minimum.at(lowest, rows, values)
    spread = values - lowest[rows]
    np.maximum.at(widest, rows, spread)
    spread *= (floor / 2 / widest.clip(1e-30)).astype(np.float32)[rows]
    of_candidates = scores_from_entries(pairs.rows, pairs.columns, probabilities, lead.shape)
    is_other = scores_at(of_candidates, rows, columns) == NO_SCORE
    return scores_from_entries(
        np.concatenate([pairs.rows, rows[is_other]]),
        np.concatenate([pairs.columns, columns[is_other]]),
        np.concatenate([probabilities, spread[is_other]], dtype=values.dtype),
        lead.shape,
    )


def _usable_labels(train: Split, config: RerankConfig) -> np.ndarray:
    # On a split by date new labels do turn up in the folds, and later counts must stay unknown.
    keeps_all = chosen(config.unseen_negatives) or train.days is not None
    return (train.label_counts > 0) | keeps_all


def _prepared(train: Split, validation: Split) -> tuple[Split, Split]:
    if len(predictable_rows(train)) < 2:  # Nearly all have one date, so no folds can follow time.
        train = replace(train, days=None)
    # Scoring drops the ids anyway. Doing it once lets all folds share each text's parse.
    return (
        replace(train, documents=without_ids(train.documents)),
        replace(validation, documents=without_ids(validation.documents)),
    )


def _has_text(train: Split) -> bool:
    return any(document.text for document in train.documents)


class Rerank(ChoosingApproach[RerankConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="learning to rank",
        implementation="xmc-harness",
        holds_documents=True,
        takes_features=True,
        reads_label_names=True,
        search_space=SEARCH_SPACE,
        documents_per_batch=DOCUMENTS_AT_ONCE,
    )

    @classmethod
    def uses_backbone(cls, config: RerankConfig) -> bool:
        return any(source.uses_backbone() for source in config.sources.values())

    def amount_read(self) -> str:
        return "all the text"

    def choose(self, train: Split, validation: Split) -> dict[str, Any]:
        """What needs no fitted source. `fit` adds the choices that validation decides."""
        config, context = self.config, self.context
        train, validation = _prepared(train, validation)
        choices = defaults.from_statistics(config, train, validation)
        candidates: dict[str, Source | None] = dict.fromkeys(config.candidates)
        for name, source in config.sources.items():
            if _has_text(train) or source.create(context).info.takes_features:
                candidates[name] = source.settled(context, train, validation)
            elif name == config.lead:
                raise HarnessError(f"The lead {name} reads text, which is missing. Set lead=auto.")
        if candidates != config.candidates:
            choices["candidates"] = candidates
        return choices

    def _decide(self, **choices: Any) -> None:
        """Add to the choices. With all of them given, a later fit asks validation nothing."""
        self.config = self.config.model_copy(update=choices)
        values = self.config.model_dump(mode="json", include=set(choices))
        self.choices = {**self.choices, **values}
        self.context.log_choices(values)

    def fit(self, train: Split, validation: Split) -> None:
        require_lightgbm()
        if self.config.ranking == AUTO or not validation.gold.nnz:
            step = math.ceil(len(validation) / _VALIDATION_DOCUMENTS)
            validation = validation.take(np.arange(0, len(validation), max(step, 1)))
        train, validation = _prepared(train, validation)
        super().fit(train, validation)
        config = self.config
        sources = fit_sources(config, self.context, train, validation)
        measure = partial(self.context.headline_values, train=train, validation=validation)
        scores = {}
        needs_factors = config.ranking == "blend" and config.blend == AUTO
        if needs_factors or AUTO in (config.lead, config.ranking):
            scores = {
                name: score_sparsely(source, validation.documents, MEASURED_LABELS)
                for name, source in sources.items()
            }
        self._choose_lead({name: measure(own).mean() for name, own in scores.items()}, train)
        sources = {name: sources[name] for name in self.config.sources}
        scores = {name: own for name, own in scores.items() if name in sources}
        learned = None
        if config.ranking in (AUTO, "learned"):
            learned = self._fit_ranker(sources, scores, train, validation, measure)
        self._choose_ranking(learned, scores, train, validation)
        if self.config.ranking != "learned":
            kept = {name: sources[name] for name in self._sources_in_use()}
            self.stage = FirstStage(self.config, self.context, kept, [])
            self.stage.fit(train)

    def _choose_lead(self, values: Mapping[str, float], train: Split) -> None:
        """From each source's metric on validation. The lead proposes the most candidates."""
        config, candidates = self.config, dict(self.config.candidates)
        self.context.log_metrics(**{f"validation_of_{name}": v for name, v in values.items()})
        if config.lead == AUTO:
            able = [name for name, source in config.sources.items() if source.top]
            self._decide(lead=max(able, key=values.__getitem__))
        may_drop = config.lead == AUTO and config.blend == AUTO  # No setting names a source.
        for name, source in config.sources.items():
            if source.top == AUTO:
                top = defaults.candidate_count(train, name == self.config.lead)
                is_useless = may_drop and values[name] < _USELESS_SHARE * values[self.config.lead]
                candidates[name] = None if is_useless else source.model_copy(update={"top": top})
        if candidates != config.candidates:
            self._decide(candidates=candidates)

    def _choose_ranking(
        self,
        learned: np.ndarray | None,
        scores: Mapping[str, sparse.csr_array],
        train: Split,
        validation: Split,
    ) -> None:
        config, factors = self.config, self.config.blend
        if config.ranking in ("learned", "lead"):
            return
        if factors == AUTO:
            factors = choose_blend(scores, self.context, train, validation)
        if config.ranking == AUTO:
            blend, lead = (
                self.context.headline_values(own, train, validation)
                for own in (blended(scores, factors), scores[config.lead])
            )
            self.context.log_metrics(validation_with_blend=blend.mean())
            self._decide(ranking=choose_ranking(learned, blend, lead))
            if self.config.ranking != "learned":
                used = "a blend of its sources" if self.config.ranking == "blend" else config.lead
                self.context.log(f"Validation does not show that the ranker helps. Using {used}.")
        if self.config.ranking == "blend" and config.blend == AUTO:
            self._decide(blend=factors)

    def _sources_in_use(self) -> list[str]:
        config = self.config
        if config.ranking == "blend":
            return list(chosen(config.blend))
        return [config.lead] if config.ranking == "lead" else list(config.sources)

    def _families_for(self, train: Split) -> list[str]:
        wanted, has_text = [name for name, is_on in self.config.families if is_on], _has_text(train)
        readable = (name for name in wanted if has_text or not FAMILIES[name].needs_text)
        families = [name for name in readable if FAMILIES[name].applies(train, self.labels)]
        if idle := [name for name in wanted if name not in families]:
            self.context.log(f"Off, with nothing to read in this corpus: {', '.join(idle)}.")
        return families

    def _fit_ranker(
        self,
        sources: Mapping[str, Approach[Any]],
        scores: Mapping[str, sparse.csr_array],
        train: Split,
        validation: Split,
        measure: Measure,
    ) -> np.ndarray | None:
        """Returns its metric by validation document, if the ranking is open and it was trained."""
        config, context, families = self.config, self.context, self._families_for(train)
        labelled = np.count_nonzero(np.diff(train.gold.indptr))
        if config.ranking == AUTO and labelled < _FEWEST_LABELLED:
            return None
        if len(train) > 20_000 and (config.held_out_folds or config.folds) != 1:
            context.log(
                "Fitting a first stage for each fold, then the trees. For 45,000 documents the "
                "folds take about 3 GB of cache. --recipe fast needs less time and space."
            )
        # First, so that the folds find its indexes of the labels' names still in use.
        self.stage = FirstStage(config, context, sources, families)
        self.stage.fit(train)
        parts: Iterable[Pairs] = folds.held_out_pairs(train, validation, config, families, context)
        if config.network:  # It learns from them too, without the thinning.
            parts = list(parts)
        examples = self._examples_from(parts, train)
        if config.ranking == AUTO and not examples.targets.any():
            return None
        pairs = self.stage.describe_all(validation.documents)
        held_out = Examples.of(
            [pairs], validation, np.ones(len(self.labels), bool), config, context.seed
        )
        self.trees = train_trees(examples, held_out, config.boosting, context)
        if config.boosting.patience:
            grown = {"trees": len(self.trees), "patience": None}
            self._decide(boosting=config.boosting.model_copy(update=grown))
        if settings := chosen(config.network):
            shortlists = self._training_shortlists(parts, train, settings.top)
            del examples, parts  # They take several GB.
            weights = document_weights(train, chosen(config.repeat_discount))[shortlists.rows]
            self.network = self._new_network(settings)
            self.network.fit(shortlists, shortlists.are_gold(train.gold), weights)
        if validation.gold.nnz:  # A refit is given no validation labels.
            context.log_metrics(
                candidates_per_document=len(pairs.rows) / len(validation),
                candidate_recall=held_out.targets.sum() / validation.gold.nnz,
                trees=len(self.trees),
            )
        if config.ranking != AUTO or not len(pairs.rows):
            return None
        values = measure(_with_other_labels(pairs, self._probabilities(pairs), scores[config.lead]))
        context.log_metrics(validation_with_ranker=values.mean())
        return values

    def training_examples(
        self, train: Split, validation: Split, families: Sequence[str]
    ) -> Examples:
        parts = folds.held_out_pairs(train, validation, self.config, families, self.context)
        return self._examples_from(parts, train)

    def _examples_from(self, parts: Iterable[Pairs], train: Split) -> Examples:
        return Examples.of(
            parts, train, _usable_labels(train, self.config), self.config, self.context.seed
        )

    def _new_network(self, settings: Network) -> ListNetwork:
        from approaches.rerank.network import ListNetwork  # Only this needs torch.

        return ListNetwork(settings, self.context)

    def _training_shortlists(self, parts: Iterable[Pairs], train: Split, count: int) -> Pairs:
        is_usable = _usable_labels(train, self.config)
        usable = (part.where(is_usable[part.columns]) for part in parts)
        shortlists = []
        for part in usable:
            [first_logits] = self.trees.logits(part.features, [_SHORTLIST_TREES], self.context)
            shortlists.append(part.where(part.are_best(first_logits, count)))
        return Pairs.joined(shortlists)

    def _probabilities(self, pairs: Pairs) -> np.ndarray:
        counts = [_SHORTLIST_TREES, len(self.trees)]
        first_logits, logits = self.trees.logits(pairs.features, counts, self.context)
        if settings := chosen(self.config.network):
            read = pairs.are_best(first_logits, settings.top)
            difference = self.network.predict(pairs.where(read)) - logits[read]
            logits[read] += settings.weight * difference
        return expit(logits)

    def scores_per_document(self) -> int:
        is_learned = self.config.ranking == "learned"
        return self.stage.scores_per_document(
            [self.config.lead] if is_learned else self.stage.sources
        )

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        if self.config.ranking == "lead":
            return self.stage.scores(documents)[self.config.lead]
        if self.config.ranking == "blend":
            return blended(self.stage.scores(documents), chosen(self.config.blend))
        return sparse.vstack(list(starmap(self._ranked, self.stage.describe(documents))), "csr")

    def _ranked(self, pairs: Pairs, lead: sparse.csr_array) -> sparse.csr_array:
        if pairs.names != self.trees.names:
            raise HarnessError("The saved trees were fitted on other features. Repeat the run.")
        if not len(pairs.rows):
            return lead
        return _with_other_labels(pairs, self._probabilities(pairs), lead)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.stage.save(folder)
        (folder / "families.json").write_text(json.dumps(self.stage.family_names))
        if self.config.ranking == "learned":
            (folder / "trees.txt").write_text(self.trees.text, "utf-8")
            if self.config.network:
                self.network.save(folder)

    def load(self, folder: Path) -> None:
        super().load(folder)
        config, families = self.config, json.loads((folder / "families.json").read_text())
        sources = {n: config.sources[n].create(self.context) for n in self._sources_in_use()}
        self.stage = FirstStage(config, self.context, sources, families)
        self.stage.load(folder)
        if config.ranking == "learned":
            self.trees = Forest((folder / "trees.txt").read_text("utf-8"))
            if settings := chosen(config.network):
                self.network = self._new_network(settings)
                self.network.load(folder)
