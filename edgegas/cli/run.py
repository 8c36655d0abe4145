import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from edgegas.board.pipe import STANDARD_INPUT
from edgegas.cli import arguments, run_options, source
from edgegas.errors import EdgegasError
from edgegas.live import home, saved
from edgegas.live.commands import AskRezero, Command, Commands, Stop
from edgegas.live.keyboard import Keyboard
from edgegas.live.loop import Loop
from edgegas.live.messages import MODEL, PASSING, Note, Output, TellNote
from edgegas.live.model_watch import ModelWatch, file_version
from edgegas.live.outputs.broker import default_device_id
from edgegas.live.outputs.lines import Lines, Notes
from edgegas.live.outputs.log import Log
from edgegas.live.state_keeper import StateKeeper
from edgegas.memory import share_one_heap
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.project.folder import Folder
from edgegas.terminal.keys import on_keys
from edgegas.terminal.words import zeroing_sentence

if TYPE_CHECKING:
    from edgegas.live.outputs.web.api import Simulator

add_arguments = run_options.add_arguments
_LOG_BYTES = _HISTORY_BYTES = 100e6
_UPDATE_EVERY_S = 86_400
_SIGNALS: dict[str, Command] = {"SIGINT": Stop(), "SIGTERM": Stop(), "SIGUSR1": AskRezero()}


def main(given: Namespace) -> None:
    args = run_options.resolved(given)
    is_watched = sys.stdout.isatty() and not (args.json or args.project)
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
    early_notes: list[Note] = []
    project = _claimed(Folder(args.project), early_notes) if args.project else None
    version, key = file_version(args.model), source.source_key(args)
    model = _first_model(args, lambda text: early_notes.append(Note(text, MODEL)))
    if model and not project:
        home.bring_along(
            args.model, model, key, bool(args.web), lambda text: early_notes.append(Note(text))
        )
    expected = model.card.expected if model else None
    heater = project.plan.heater if project and project.plan else None
    frames = source.open_source(args, expected, heater)
    if project:
        frames.use_roles(project.read_roles())
    loop = Loop(frames, args.once)
    outbox = loop.outbox
    for note in early_notes:
        outbox.tell(note)
    if not is_watched:
        outbox.add(Notes())

    def begin(model: Model) -> None:
        _begin(loop, model, args, project)
        for output in _outputs(args, model.card, is_watched, loop):
            outbox.add(output)

    loop.on_first_model = begin
    if model:
        begin(model)
    outbox.add(ModelWatch(args.model, version, loop.commands, partial(outbox.note, cause=MODEL)))
    if args.web:
        _add_page(loop, args, project, simulator)
    _obey_signals(loop.commands)
    return loop


def _claimed(project: Folder, notes: list[Note]) -> Folder:
    if not project.own.is_dir():  # one that exists still runs on a disk that has turned read-only
        project.create()
    if home.is_in_use(project.own):
        raise EdgegasError(f"{project.path}: another edgegas is running it; stop that first.")
    home.hold(project.own)
    try:
        project.read_plan()
    except EdgegasError as error:
        notes.append(Note(str(error)))
    return project


def _first_model(args: Namespace, note: TellNote) -> Model | None:
    """A project's page must open even if its model does not, so that another can be made."""
    try:
        return Model.load(args.model)
    except EdgegasError as error:
        if not args.project:
            raise
        if args.model.exists():
            note(str(error))
        return None


def _begin(loop: Loop, model: Model, args: Namespace, project: Folder | None) -> None:
    """Gives the loop a monitor that remembers the last run, and keeps what it learns."""
    note, key = loop.outbox.note, source.source_key(args)
    state_path = project.own / "state.json" if project else saved.state_path(args.model, key)
    state = saved.load(state_path, model, note)
    state = replace(state, model_path=saved.path_as_text(args.model), port=key or "")
    # A project's board has been running since before its first model.
    monitor = Monitor(model, state.memory_for(model, time.time()), origin_s=0)
    loop.begin(monitor)
    schedule = None
    if args.batches:
        from edgegas.live.schedule import Schedule

        every_s = args.update_every or _UPDATE_EVERY_S
        options, tell = arguments.board_reading_words(args), partial(note, cause="schedule")
        schedule = Schedule(args.model, args.batches, every_s, options, state, tell)
    loop.outbox.add(StateKeeper(state_path, state, schedule, loop.outbox.trouble()))
    if zeroing := monitor.zeroing:
        note(zeroing_sentence(zeroing.utc_s, zeroing.size(model.card)), PASSING)


def _add_page(
    loop: Loop, args: Namespace, project: Folder | None, simulator: "Simulator | None"
) -> None:
    from edgegas.live.outputs.web.page import Page, PageSettings

    key = source.source_key(args)
    folder = home.page_folder(saved.state_path(args.model, key))
    if home.is_in_use(folder):  # as when two pipes feed one model
        folder = home.page_folder(saved.state_path(args.model, f"{key} {args.web}"))
    history_bytes = int(args.history_size or _HISTORY_BYTES)
    page = Page(
        loop,
        PageSettings(
            args.web, args.model, folder, history_bytes, args.modulated, project, simulator
        ),
    )
    page.listen()
    loop.outbox.add(page)


def _outputs(args: Namespace, card: Card, is_watched: bool, loop: Loop) -> Iterator[Output]:
    """Those that need a library are imported only if they are used."""
    if not is_watched:
        yield Lines(args.json)
    if args.log:
        yield Log(args.log, int(args.log_size or _LOG_BYTES), loop.outbox.trouble())
    if args.mqtt:
        from edgegas.live.outputs.mqtt import Publisher

        device_id = args.device_id or default_device_id(source.source_key(args))
        yield Publisher(run_options.broker(args), device_id, card, loop.commands, loop.outbox.tell)
