"""Train members until the time is up, and note what became of each."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from approaches.auto import schedule
from approaches.auto.config import AutoConfig, Candidate
from harness import Context, HarnessError, MemberTrainer, OutOfTimeError, Split, TrainedMember

# The share of the time by which scoring may overrun, rather than lose a member that is trained.
_GRACE = 0.1
# Loading repeats a member's imports, and not its download.
_MOST_SECONDS_TO_START = 5
_REASON_CHARACTERS = 500
_REFIT_VALIDATION_DOCUMENTS = 100  # They have no labels, and nobody reads their scores.


def _one_line(cause: object) -> str:
    return " ".join(str(cause).split())[:_REASON_CHARACTERS]


class Tryout:
    """`trained` holds the members that finished, and `notes` what the record says of each."""

    def __init__(
        self, config: AutoConfig, context: Context, train: Split, validation: Split, depth: int
    ) -> None:
        self._seconds = 60 * config.minutes
        self._deadline = time.perf_counter() + self._seconds
        self._candidates, self._context = config.candidates, context
        self._train, self._validation = train, validation
        # What a refit costs, as a share of the first fit.
        growth = 1 + len(validation) / len(train) if len(train) else 1
        self._refit_share = growth if context.will_refit else 0
        self.trainer = MemberTrainer(context, train, validation, depth)
        self.trained: dict[str, TrainedMember] = {}
        self._refitted: dict[str, TrainedMember] = {}
        self.notes: dict[str, dict[str, Any]] = {}

    def run(self) -> None:
        waiting = {}
        for name, member in self._candidates.items():
            if obstacle := self._obstacle(member):
                self.note(name, "skipped", obstacle)
            else:
                waiting[name] = member
        try:
            while waiting and not self.trained and (self._left() > 0 or not self._train.gold.nnz):
                del waiting[name := schedule.first_member(waiting)]
                self._try_growing_samples(name)
            while self.trained and (turn := self._next_turn(waiting)):
                del waiting[turn[0]]
                self._try(*turn, len(self._train))
        finally:
            self.trainer.close()
        for name, member in waiting.items():
            self.note(name, "skipped", self._why_not_tried(member))

    def affordable(self) -> list[str]:
        """The trained members that there is time to score the test split with, the best first."""
        spare, names = self._left_with_grace(), []
        for name in sorted(self.trained, key=lambda name: -self.notes[name]["validation"]):
            if self._to_finish(name) <= spare:
                names.append(name)
                spare -= self._to_finish(name)
        if self.trained and not names:  # A late result is of more use than none.
            names = [min(self.trained, key=self._to_finish)]
            self._context.log("Finishing will take the run past its time.")
        for name in self.trained.keys() - names:
            work = "refit it and score" if self._context.will_refit else "score"
            needed = f"about {self._to_finish(name):.0f} s"
            self.note(name, "dropped", f"There is no time to {work} the test split, {needed}.")
        return names

    def refit(self, names: list[str], train: Split, validation: Split) -> None:
        """Train these members again with their choices. Where that fails, the first fit stays."""
        few = validation.take(range(min(len(validation), _REFIT_VALIDATION_DOCUMENTS)))
        self._refitter = MemberTrainer(self._context, train, few, self.trainer.depth)
        for_test = sum(self._to_score_test(name) for name in names)
        try:
            for name in names:
                first = self.trained[name]
                member = self._candidates[name].model_copy(update={"config": first.config})
                if member.trains_nothing():
                    continue
                size = first.train_documents if first.train_documents < len(self._train) else None
                seconds = self._left_with_grace() - for_test
                self._context.log(f"Refitting {name}, for at most {max(seconds, 0):.0f} s.")
                try:
                    self._refitted[name] = self._refitter.train(member, seconds, size)
                except HarnessError as error:
                    why = "There was no time." if isinstance(error, OutOfTimeError) else error
                    reason = f"It could not be refitted, so its first fit stays. {_one_line(why)}"
                    self.note(name, "kept", reason)
                self.notes[name] = self.notes[name] | {"refitted": name in self._refitted}
        finally:
            self._refitter.close()

    def folder_of(self, name: str) -> Path:
        return (self._refitted.get(name) or self.trained[name]).folder

    def note(self, name: str, outcome: str, reason: str, **facts: Any) -> None:
        self.notes[name] = self.notes.get(name, {}) | {"outcome": outcome, "reason": reason} | facts
        self._context.log(f"{name}: {outcome}. {reason}")

    def _obstacle(self, member: Candidate) -> str | None:
        if obstacle := member.obstacle(self._context, self._train, self._validation):
            return obstacle
        unseen = (self._train.label_counts[self._validation.gold.indices] == 0).mean()
        if unseen < member.min_unseen:
            return f"It is for labels unseen in training, and those are {unseen:.0%} on validation."
        return None

    def _next_turn(self, waiting: dict[str, Candidate]) -> tuple[str, float] | None:
        wanted = {
            n: member for n, member in waiting.items() if member.instead_of not in self.trained
        }
        return schedule.next_member(wanted, self._unit(), self._left()) if wanted else None

    def _why_not_tried(self, member: Candidate) -> str:
        if member.instead_of in self.trained:
            return f"It stands in for {member.instead_of}, which finished."
        if not self.trained:
            return "The time was up."
        estimate, left = member.cost * self._unit(), max(self._left(), 0)
        return f"It would take about {estimate:.0f} s, and {left:.0f} s were left."

    def _try_growing_samples(self, name: str) -> None:
        if not self._train.gold.nnz:  # Label frequencies cannot stand in, so it gets no limit.
            self._try(name, None, len(self._train))
            return
        most = len(self._train)
        size: int | None = schedule.first_size(most)
        while size:
            if not self._try(name, self._left(), size):
                most = size // 2  # It may have run out of memory.
            if not (last := self.trained.get(name)):
                return
            stages = last.stage_seconds
            left = self._left() - stages["score"] - stages["save"]
            fitting = stages["fit"] * (1 + self._refit_share)
            size = schedule.next_size(last.train_documents, most, fitting, stages["choose"], left)
        if (done := self.trained[name].train_documents) < len(self._train):
            self._context.log(
                f"{name} has learned from {done:,} of {len(self._train):,} documents."
            )

    def _try(self, name: str, seconds: float | None, documents: int) -> bool:
        context, started = self._context, time.perf_counter()
        sample = f" on {documents:,} documents" if documents < len(self._train) else ""
        limit = "" if seconds is None else f", for at most {seconds:.0f} s"
        context.log(f"Trying {name}{sample}{limit}.")
        try:
            member = self.trainer.train(self._candidates[name], seconds, documents)
        except OutOfTimeError:
            outcome, reason = "stopped", f"It had not finished after {seconds:.0f} s."
        except HarnessError as error:
            outcome = "failed"
            reason = _one_line(error).replace("--backbone ", f"--set members.{name}.backbone=")
        else:
            outcome, reason = "trained", self._keep(name, member)
        earlier = self.notes.get(name, {})
        facts = {"seconds": round(earlier.get("seconds", 0) + time.perf_counter() - started, 1)}
        if outcome != "trained" and name in self.trained:  # Its smaller sample still stands.
            attempt = {"train_documents": documents, "outcome": outcome, "reason": reason}
            facts["unfinished"] = [*earlier.get("unfinished", ()), attempt]
        self.note(name, outcome, reason, **facts)
        return outcome == "trained"

    def _keep(self, name: str, member: TrainedMember) -> str:
        self.trained[name] = member
        value = self._context.headline_values(member.scores, self._train, self._validation).mean()
        facts = {
            "validation": float(value),
            "train_documents": member.train_documents,
            "choices": dict(member.choices),
        }
        if backbone := member.backbone:
            facts |= {"backbone": backbone.name, "backbone_revision": backbone.revision}
        self.notes[name] = self.notes.get(name, {}) | facts
        return f"It has {100 * value:.2f} on validation."

    def _left(self) -> float:
        """The seconds for training, once enough is set aside to end the run with what there is."""
        reserved = self._overhead() + sum(map(self._to_finish, self.trained))
        return self._deadline - time.perf_counter() - reserved

    def _left_with_grace(self) -> float:
        return self._deadline + _GRACE * self._seconds - time.perf_counter() - self._overhead()

    def _scoring(self, name: str, documents: int) -> float:
        return self.trained[name].stage_seconds["score"] * documents / len(self._validation)

    def _overhead(self) -> float:
        """Blending and evaluating take about as long as a cheap member takes to score."""
        if not self.trained:
            return _GRACE * self._seconds
        documents = len(self._validation) + self._context.test_documents
        return self._scoring(next(iter(self.trained)), documents)

    def _to_finish(self, name: str) -> float:
        return self._to_score_test(name) + self._refit_share * self._training(name)

    def _training(self, name: str) -> float:
        """A search may keep its best trial, and so do the fitting too."""
        stages = self.trained[name].stage_seconds
        return stages["choose"] + stages["fit"]

    def _to_score_test(self, name: str) -> float:
        """To load a member, score the test split with it, and copy it into the saved model."""
        stages = self.trained[name].stage_seconds
        loading = min(stages["start"], _MOST_SECONDS_TO_START) + 2 * stages["save"]
        return loading + self._scoring(name, self._context.test_documents)

    def _unit(self) -> float:
        """The seconds for a cost of 1, on the whole training split and with all scoring."""
        documents, seconds = len(self._validation) + self._context.test_documents, 0.0
        for name, member in self.trained.items():
            growth = len(self._train) / member.train_documents if member.train_documents else 1
            fitting = self._training(name) * growth * (1 + self._refit_share)
            seconds += fitting + self._scoring(name, documents)
        return seconds / sum(self._candidates[name].cost for name in self.trained)
