"""Results go to standard output; progress and notes to standard error."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.project.outcomes import Progress as Step
from edgegas.samples.channels import Channel
from edgegas.terminal.words import printable

if TYPE_CHECKING:
    from edgegas.training.report.scoring import Score


def show(*lines: str) -> None:
    if lines:
        print("\n".join(map(printable, lines)))


def show_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def counted(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts)


def write_report(path: Path, page: bytes) -> None:
    write_atomically(path, page)
    say(f"Wrote the report {path}.")


def show_score(score: "Score") -> None:
    shares = score.shares
    show(score.headline, f"  Scored on {len(score.outcomes):,} {score.unit}: {score.method}.")
    if any(shares.values()):
        show(
            f"  Right gas named {shares['right']:.0%}, wrong gas {shares['wrong']:.0%}, "
            f"none {shares['none']:.0%}."
        )
    show(f"  {score.unit:>9}  right  wrong  no name  called clean")
    for label, own in score.by_label.items():
        show(
            f"  {own['count']:9,}  {own['right']:5.0%}  {own['wrong']:5.0%}  {own['none']:7.0%}  "
            f"{own['clean']:12.0%}  {label}"
        )
    show(*(f"  {sentence}" for sentence in score.asides))
    if score.false_alarms and not score.card.gives_no_names:
        show(f"  {score.false_alarms}")
    if score.unknown and not score.card.only_watches:
        held_back = sum(outcome.named is None for outcome in score.unknown)
        show(
            f"  Of {len(score.unknown)} {score.unit} of gases new to the model, "
            f"{held_back} got no gas."
        )
    show(*map(str, score.amounts))
    show(*(f"Warning: {warning}" for warning in score.warnings))


@contextmanager
def progress(as_json: bool) -> Iterator[Callable[[str, int, int], None]]:
    """A function that takes what is being done, and how many steps of how many are complete."""
    if as_json:
        yield lambda what, done, total: show_json(to_builtins(Step(what, done / total)))
        return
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


def complaint(error: Exception, words: Sequence[str]) -> list[str]:
    """The message and, where options are missing, the command with them."""
    options = error.options if isinstance(error, EdgegasError) else ()
    retry = [f"Try: {shlex.join(['edgegas', *words, *options])}"] if options else []
    return [f"edgegas: {error}", *retry]


def listed(channels: Sequence[Channel]) -> str:
    """With their unit, said once if they share it."""
    units = {channel.unit for channel in channels}
    if len(units) == 1:
        return f"{', '.join(c.name for c in channels)}, in {units.pop() or 'no stated unit'}"
    return ", ".join(f"{c.name} in {c.unit or 'no stated unit'}" for c in channels)
