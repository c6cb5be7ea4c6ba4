"""Run the harness in a process of its own, and kill it at a chosen point."""

import os
import signal
import sys

from sqlalchemy import Engine, event

from harness.cli.main import main
from tests import forks
from tests.support import run_demo

_FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "shutil.rmtree")


def _command(arguments, watched, fatal_step, delay, steps):
    def step(*_):
        steps.value += 1
        if steps.value == fatal_step:
            # With no handler, this signal ends the process wherever it is, as SIGKILL does.
            signal.setitimer(signal.ITIMER_REAL, delay)

    def on_file(name, details):
        if name in _FILE_EVENTS and watched in str(details[0]):
            step()

    sys.addaudithook(on_file)
    event.listen(Engine, "before_cursor_execute", step)
    sys.argv = ["harness", *map(str, arguments)]
    main()


def start(arguments, watched="", fatal_step=0, delay=0):
    """A step is an SQL statement, or a use of a file whose path holds `watched`."""
    steps = forks.processes().Value("i", 0, lock=False)
    return forks.start(_command, arguments, watched, fatal_step, delay, steps), steps


def count_steps(arguments, watched):
    process, steps = start(arguments, watched)
    assert forks.exit_code(process) == 0
    return steps.value


def killed(arguments, watched, steps, rng):
    """Whether the command died up to a millisecond after a random step. It may end before that."""
    process, _ = start(arguments, watched, rng.randint(1, steps), 10 ** rng.uniform(-6, -3))
    assert forks.exit_code(process) in (0, -signal.SIGALRM)
    return process.exitcode != 0


def run_and_die_in_checkpoint(approach, epoch, options):
    """For a process of its own, which exits with 9 and leaves half of that epoch's checkpoint."""
    from harness.neural.training import _Progress

    write = _Progress.write

    def write_half(progress, path):
        write(progress, path)
        if progress.epoch == epoch:
            os.truncate(path, 100)
            os._exit(9)

    _Progress.write = write_half
    run_demo(approach, **options)
