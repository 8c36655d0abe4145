"""Results go to standard output; progress and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from edgegas.terminal.words import printable

if TYPE_CHECKING:
    from edgegas.training.report.scoring import Score


def show(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def show_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def counted(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts)


def show_score(score: "Score") -> None:
    shares = score.shares
    show(
        f"Balanced accuracy: {score.accuracy}; chance is {score.chance:.0%}.",
        f"  Scored on {len(score.outcomes)} {score.unit}: {score.method}.",
        f"  Right gas named {shares['right']:.0%}, wrong gas {shares['wrong']:.0%}, "
        f"none {shares['none']:.0%}.",
    )
    if score.unknown:
        held_back = sum(outcome.named is None for outcome in score.unknown)
        show(
            f"  Of {len(score.unknown)} {score.unit} of gases new to the model, "
            f"{held_back} got no gas."
        )
    if score.warning:
        show(f"Warning: {score.warning}")


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A function that takes what is being done, and how many steps of how many are complete."""
    if not sys.stderr.isatty():
        yield lambda what, done, total: say(f"[{done + 1}/{total}] {what}")
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns()[:2], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total
        )
