"""Run the command in a process of its own, and kill it at a chosen point."""

import multiprocessing
import os
import signal
import sys

from sqlalchemy import Engine, event

from harness.cli.main import main

_FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "shutil.rmtree")
# A fork of a process that has imported these, and computed nothing, starts at once.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *(
            "harness.cli.main",
            "harness.experiments.tuning.study",
            "harness.backbones.internet_archive",
        ),
        *("approaches.bilstm_aslcb", "approaches.knn", "transformers.models.bert.modeling_bert"),
        *("transformers.models.auto.tokenization_auto", "transformers.models.auto.modeling_auto"),
        *("optuna.storages._rdb.models", "alembic.command", "sqlalchemy.dialects.sqlite"),
    ]
)


def _command(arguments, environment, watched, fatal_step, delay, steps):
    def step(*_):
        steps.value += 1
        if steps.value == fatal_step:
            # With no handler, this signal ends the process wherever it is, as SIGKILL does.
            signal.setitimer(signal.ITIMER_REAL, delay)

    def on_file(name, details):
        if name in _FILE_EVENTS and watched in str(details[0]):
            step()

    os.environ.clear()
    os.environ.update(environment)
    sys.addaudithook(on_file)
    event.listen(Engine, "before_cursor_execute", step)
    sys.argv = ["harness", *map(str, arguments)]
    main()


def start(arguments, watched="", fatal_step=0, delay=0):
    """A step is an SQL statement, or a use of a file whose path holds `watched`."""
    steps = _PROCESSES.Value("i", 0, lock=False)
    options = (arguments, dict(os.environ), watched, fatal_step, delay, steps)
    process = _PROCESSES.Process(target=_command, args=options)
    process.start()
    return process, steps


def count_steps(arguments, watched):
    process, steps = start(arguments, watched)
    process.join()
    assert process.exitcode == 0
    return steps.value


def killed(arguments, watched, steps, rng):
    """Whether the command died up to a millisecond after a random step. It may end before that."""
    process, _ = start(arguments, watched, rng.randint(1, steps), 10 ** rng.uniform(-6, -3))
    process.join()
    assert process.exitcode in (0, -signal.SIGALRM)
    return process.exitcode != 0
