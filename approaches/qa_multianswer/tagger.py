"""Train the token classifier, and tag category lists with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from approaches.qa_multianswer.config import QaConfig
from approaches.qa_multianswer.examples import TrainingExample
from approaches.qa_multianswer.lists import ListQuery
from approaches.qa_multianswer.network import TokenClassifier
from approaches.qa_multianswer.windows import Window, WindowBuilder
from harness import Context, TaggedList, category_scores, token_categories
from harness.neural import announce_cost, load_tokenizer, train_epochs, tuning_cost


class ListTagger:
    def __init__(self, config: QaConfig, context: Context) -> None:
        self.network = TokenClassifier(config, context)
        tokenizer = load_tokenizer(context.backbone)
        self.builder = WindowBuilder(tokenizer, config.max_length, config.max_title_tokens)
        self._config, self._context = config, context

    def windows(self, query: ListQuery) -> list[Window]:
        text = query.document.join(self._config.fields)
        return self.builder.windows(text, query.choices, query.shifts)

    def labelled_windows(self, example: TrainingExample) -> list[tuple[Window, np.ndarray]]:
        by_category = self._config.pooling == "category"
        return [(w, w.labels(example.answers, by_category)) for w in self.windows(example.query)]

    def fit(
        self, training_examples: Sequence[Sequence[TrainingExample]], held_out: Sequence[ListQuery]
    ) -> None:
        """Each example comes in one or more forms. `held_out` is what validation may ask."""
        config, context, network = self._config, self._context, self.network
        examples = [[self.labelled_windows(form) for form in forms] for forms in training_examples]
        training = [w.sequence for forms in examples for form in forms for w, _ in form]
        validation = [window.sequence for query in held_out for window in self.windows(query)]
        share = len(examples) / sum(map(len, examples))
        context.log_metrics(train_pairs=len(examples), train_windows=round(len(training) * share))
        cost = tuning_cost(network.states, network.encoder, training, validation, config, share)
        announce_cost(context, *cost, "a smaller --backbone or a lower --set tagger_documents=N")
        network.states.prepare(training)

        def batch_losses(batch: np.ndarray) -> Iterator[torch.Tensor]:
            drawn = (examples[n][int(torch.randint(len(examples[n]), ()))] for n in batch)
            return network.losses(*zip(*(part for form in drawn for part in form), strict=True))

        train_epochs(network, len(examples), batch_losses, config, context)

    def tag(self, questions: Sequence[ListQuery]) -> list[TaggedList]:
        """Each token of a category gets its mean over the orders."""
        count, tagged = self._config.scoring_orders, self._tag_once(questions)
        orders = [(n, o) for n, query in enumerate(questions) for o in query.orders(count)[1:]]
        forms = [questions[number].pick(order) for number, order in orders]
        means = [answer.probabilities.copy() for answer in tagged]
        for (number, order), form, other in zip(orders, forms, self._tag_once(forms), strict=True):
            own = token_categories(questions[number].choices, tagged[number].offsets)
            moved = token_categories(form.choices, other.offsets)
            for place, category in enumerate(order):
                tokens = own == category
                # A name has the same tokens anywhere, unless a tokenizer joins it to its comma.
                probabilities = np.resize(other.probabilities[moved == place], tokens.sum())
                difference = probabilities - tagged[number].probabilities[tokens]
                means[number][tokens] += difference / count
        return [
            TaggedList(answer.offsets, mean) for answer, mean in zip(tagged, means, strict=True)
        ]

    def category_scores(self, questions: Sequence[ListQuery]) -> list[np.ndarray]:
        answers = zip(questions, self.tag(questions), strict=True)
        return [category_scores(query.choices, tagged) for query, tagged in answers]

    def _tag_once(self, questions: Sequence[ListQuery]) -> list[TaggedList]:
        windows = [self.windows(query) for query in questions]
        probabilities = iter(self.network.probabilities([w for parts in windows for w in parts]))
        return [
            TaggedList(
                self.builder.list_tokens(query.choices).offsets,
                np.concatenate([next(probabilities) for _ in parts]),
            )
            for query, parts in zip(questions, windows, strict=True)
        ]
