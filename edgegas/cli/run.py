import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.board.pipe import STANDARD_INPUT
from edgegas.cli import arguments, run_options
from edgegas.live import home, saved
from edgegas.live.commands import AskRezero, Command, Commands, Stop
from edgegas.live.keyboard import Keyboard
from edgegas.live.loop import Loop
from edgegas.live.messages import Output
from edgegas.live.model_watch import ModelWatch, file_version
from edgegas.live.outputs.broker import default_device_id
from edgegas.live.outputs.lines import Lines, Notes
from edgegas.live.outputs.log import Log
from edgegas.live.outputs.log_files import LogFiles
from edgegas.live.outputs.web.address import Address
from edgegas.live.state_keeper import StateKeeper
from edgegas.memory import share_one_heap
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.reading.live import BoardReader
from edgegas.terminal.keys import on_keys
from edgegas.terminal.words import NO_NAMES, zeroing_sentence

if TYPE_CHECKING:
    from edgegas.live.outputs.web.api import Simulator

add_arguments = run_options.add_arguments
_LOG_BYTES = _HISTORY_BYTES = 100e6
_UPDATE_EVERY_S = 86_400
_SIGNALS: dict[str, Command] = {"SIGINT": Stop(), "SIGTERM": Stop(), "SIGUSR1": AskRezero()}


def main(given: Namespace) -> None:
    args = run_options.resolved(given)
    is_watched = sys.stdout.isatty() and not args.json
    loop = assemble(args, is_watched)
    keyboard = Keyboard(loop.commands)
    if is_watched:  # last, so that no failure above leaves the terminal taken over
        from edgegas.live.outputs.view import LiveView

        loop.outbox.add(LiveView(keyboard))
    has_keys = is_watched and args.port != STANDARD_INPUT
    with on_keys(keyboard.press) if has_keys else nullcontext():
        loop.run()


def _obey_signals(commands: Commands) -> None:
    by_number = {
        getattr(signal, n): command for n, command in _SIGNALS.items() if hasattr(signal, n)
    }
    for number in by_number:
        signal.signal(number, lambda caught, _: commands.put(by_number[caught]))


def assemble(args: Namespace, is_watched: bool, simulator: "Simulator | None" = None) -> Loop:
    share_one_heap()
    version = file_version(args.model)
    model = Model.load(args.model)
    state_path = saved.state_path(args.model, args.port)
    early_notes: list[str] = []
    home.bring_along(args.model, model, args.port, bool(args.web), early_notes.append)
    state = saved.load(state_path, model, early_notes.append)
    state = replace(state, model_path=saved.path_as_text(args.model), port=args.port or "")
    memory = state.memory_for(model, time.time())
    reader = BoardReader(arguments.link(args), arguments.read_options(args), model.card.expected)
    monitor = Monitor(model, memory)
    loop = Loop(reader, monitor, args.once)

    note = loop.outbox.note
    for text in early_notes:
        note(text)
    schedule = None
    if args.batches:
        from edgegas.live.schedule import Schedule

        every_s = args.update_every or _UPDATE_EVERY_S
        schedule = Schedule(
            args.model, args.batches, every_s, arguments.board_reading_words(args), state, note
        )
    loop.outbox.add(StateKeeper(state_path, state, schedule, note))
    loop.outbox.add(ModelWatch(args.model, version, loop.commands, note))
    page = args.web and _add_page(loop, args, state_path, simulator)
    for output in _outputs(args, model.card, is_watched, loop):
        loop.outbox.add(output)
    if page:  # a note is logged, so it never holds the secret
        cure = "" if page.is_private else " (`edgegas link` shows its secret link)"
        note(f"The page is at {page.link(None)}{cure}")
    if model.card.gives_no_names:
        note(NO_NAMES)
    if zeroing := monitor.zeroing:
        note(zeroing_sentence(zeroing.utc_s, zeroing.size(model.card)))
    _obey_signals(loop.commands)
    return loop


def _add_page(
    loop: Loop, args: Namespace, state_path: Path, simulator: "Simulator | None"
) -> Address:
    from edgegas.live.outputs.web.page import PageSettings, add_page

    folder = home.page_folder(state_path)
    history_bytes = int(args.history_size or _HISTORY_BYTES)
    return add_page(loop, PageSettings(args.web, args.model, folder, history_bytes, simulator))


def _outputs(args: Namespace, card: Card, is_watched: bool, loop: Loop) -> Iterator[Output]:
    """Those that need a library are imported only if they are used."""
    note = loop.outbox.note
    if not is_watched:
        yield Lines(args.json)
        yield Notes()
    if args.log:
        yield Log(LogFiles(args.log, int(args.log_size or _LOG_BYTES), note))
    if args.mqtt:
        from edgegas.live.outputs.mqtt import Publisher

        device_id = args.device_id or default_device_id(args.port)
        yield Publisher(run_options.broker(args), device_id, card, loop.commands, note)
