import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from edgegas.board.pipe import STANDARD_INPUT
from edgegas.cli import arguments, run_options, source
from edgegas.errors import EdgegasError
from edgegas.live import home, saved
from edgegas.live.commands import AskRezero, Command, Commands, Stop
from edgegas.live.keyboard import Keyboard
from edgegas.live.loop import Loop
from edgegas.live.messages import Output, TellNote
from edgegas.live.model_watch import ModelWatch, file_version
from edgegas.live.outputs.broker import default_device_id
from edgegas.live.outputs.lines import Lines, Notes
from edgegas.live.outputs.log import Log
from edgegas.live.outputs.log_files import LogFiles
from edgegas.live.project.folder import ProjectFolder
from edgegas.live.state_keeper import StateKeeper
from edgegas.memory import share_one_heap
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.terminal.keys import on_keys
from edgegas.terminal.words import NO_NAMES, zeroing_sentence

if TYPE_CHECKING:
    from edgegas.live.outputs.web.api import Simulator
    from edgegas.live.outputs.web.page import Page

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
    project = _claimed(ProjectFolder(args.project)) if args.project else None
    version, key = file_version(args.model), source.source_key(args)
    early_notes: list[str] = []
    model = _first_model(args, early_notes.append)
    if model and not project:
        home.bring_along(args.model, model, key, bool(args.web), early_notes.append)
    expected = model.card.expected if model else None
    heater = project.heater if project else None
    loop = Loop(source.open_source(args, expected, heater), args.once)
    note = loop.outbox.note
    for text in early_notes:
        note(text)
    page = args.web and _page(loop, args, project, simulator)
    if not is_watched:
        loop.outbox.add(Notes())

    def begin(model: Model) -> None:
        _begin(loop, model, args, project)
        if page:
            page.add_model()
        for output in _outputs(args, model.card, is_watched, loop):
            loop.outbox.add(output)

    loop.on_first_model = begin
    if model:
        begin(model)
    loop.outbox.add(ModelWatch(args.model, version, loop.commands, note))
    if page:  # a note is logged, so it never holds the secret
        cure = "" if page.address.is_private else " (`edgegas link` shows its secret link)"
        note(f"The page is at {page.address.link(None)}{cure}")
    _obey_signals(loop.commands)
    return loop


def _claimed(project: ProjectFolder) -> ProjectFolder:
    project.create()
    if home.is_in_use(project.own):
        raise EdgegasError(f"{project.path}: another edgegas is running it; stop that first.")
    home.hold(project.own)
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


def _begin(loop: Loop, model: Model, args: Namespace, project: ProjectFolder | None) -> None:
    """Gives the loop a monitor that remembers the last run, and keeps what it learns."""
    note, key = loop.outbox.note, source.source_key(args)
    state_path = project.own / "state.json" if project else saved.state_path(args.model, key)
    state = saved.load(state_path, model, note)
    state = replace(state, model_path=saved.path_as_text(args.model), port=key or "")
    monitor = Monitor(model, state.memory_for(model, time.time()))
    loop.begin(monitor)
    schedule = None
    if args.batches:
        from edgegas.live.schedule import Schedule

        every_s = args.update_every or _UPDATE_EVERY_S
        schedule = Schedule(
            args.model, args.batches, every_s, arguments.board_reading_words(args), state, note
        )
    loop.outbox.add(StateKeeper(state_path, state, schedule, note))
    if model.card.gives_no_names:
        note(NO_NAMES)
    if zeroing := monitor.zeroing:
        note(zeroing_sentence(zeroing.utc_s, zeroing.size(model.card)))


def _page(
    loop: Loop, args: Namespace, project: ProjectFolder | None, simulator: "Simulator | None"
) -> "Page":
    from edgegas.live.outputs.web.page import Page, PageSettings

    folder = home.page_folder(saved.state_path(args.model, source.source_key(args)))
    history_bytes = int(args.history_size or _HISTORY_BYTES)
    return Page(loop, PageSettings(args.web, args.model, folder, history_bytes, project, simulator))


def _outputs(args: Namespace, card: Card, is_watched: bool, loop: Loop) -> Iterator[Output]:
    """Those that need a library are imported only if they are used."""
    note = loop.outbox.note
    if not is_watched:
        yield Lines(args.json)
    if args.log:
        yield Log(LogFiles(args.log, int(args.log_size or _LOG_BYTES), note))
    if args.mqtt:
        from edgegas.live.outputs.mqtt import Publisher

        device_id = args.device_id or default_device_id(source.source_key(args))
        yield Publisher(run_options.broker(args), device_id, card, loop.commands, note)
