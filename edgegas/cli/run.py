import signal
import sys
import time
from argparse import Namespace
from contextlib import nullcontext

from edgegas.atomic import require_writable
from edgegas.board.link import Link
from edgegas.board.ports import DEFAULT_BAUD
from edgegas.cli import arguments, run_options
from edgegas.errors import EdgegasError
from edgegas.live import saved
from edgegas.live.chores import Upkeep
from edgegas.live.loop import Loop, Outbox
from edgegas.live.outputs import lines as text
from edgegas.live.outputs.log import Logbook
from edgegas.live.schedule import Schedule
from edgegas.model.file import Model
from edgegas.monitor import Monitor
from edgegas.reading.live import BoardReader
from edgegas.terminal.keys import on_keys

add_arguments = run_options.add_arguments
_LOG_BYTES, _UPDATE_EVERY_S = 100e6, 86_400


def main(given: Namespace) -> None:
    args = run_options.resolved(given)
    if args.batches:
        arguments.require_training_extra("`run --batches`")
        require_writable(args.model)
        if not args.batches.is_dir():
            raise EdgegasError(f"{args.batches}: there is no such folder; create it.")
    watched = sys.stdout.isatty() and not args.json
    loop = _assemble(args, watched)
    for name, flag in {
        "SIGINT": loop.stopping,
        "SIGTERM": loop.stopping,
        "SIGUSR1": loop.rezeroing,
    }.items():
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_, flag=flag: flag.set())
    keys = {"q": loop.stopping, "z": loop.rezeroing}
    with (
        on_keys(lambda key: keys[key].set() if key in keys else None) if watched else nullcontext()
    ):
        loop.run()


def _assemble(args: Namespace, watched: bool) -> Loop:
    model = Model.load(args.model)
    card = model.card
    reader = BoardReader(
        Link(args.port, args.baud or DEFAULT_BAUD), arguments.read_options(args), card.expected
    )
    outbox = Outbox(reader)
    upkeep = Upkeep(args.model, saved.state_path(args.model, args.port), outbox.note)
    monitor = Monitor(
        model, upkeep.saved.memory_for(model.digest, time.time(), card.signal.clean_ceiling)
    )
    if args.batches:
        every_s = args.update_every or _UPDATE_EVERY_S
        upkeep.schedule = Schedule(args.model, args.batches, every_s, upkeep.saved, outbox.note)
    if args.log:
        cap_bytes = int(args.log_size or _LOG_BYTES)
        outbox.add(Logbook(args.log, cap_bytes, lambda: monitor.model.card.signal, outbox.note))
    if not watched:
        outbox.add(text.Lines(args.json))
        outbox.add(text.Notes())
    if args.mqtt:
        from edgegas.live.outputs.mqtt import Publisher, default_device_id

        device_id = args.device_id or default_device_id(args.port)
        outbox.add(
            Publisher(
                run_options.broker(args), device_id, card.labels, card.expected.unit, outbox.note
            )
        )
    if watched:
        from edgegas.live.outputs.view import LiveView

        outbox.add(LiveView(card.labels, 2 * card.signal.stages[-1] / card.signal.samples_per_s))
    return Loop(reader, monitor, outbox, upkeep, args.once)
