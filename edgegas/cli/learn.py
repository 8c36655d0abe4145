from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import convert, structs, to_builtins

from edgegas.atomic import require_writable
from edgegas.cli import arguments
from edgegas.cli.output import progress, say, show, show_json, show_score, write_report
from edgegas.errors import EdgegasError
from edgegas.extras import require_extra
from edgegas.memory import release_freed_memory, require_memory, share_one_heap
from edgegas.model.file import ModelFile, digest_on_disk
from edgegas.model.versions import replace_model, require_replaceable
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory
from edgegas.project.outcomes import PROGRESS_OPTION, Learned, Trained
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import Shelf

if TYPE_CHECKING:
    from edgegas.training.report.scoring import Score

_DONE = {
    "trained": "Trained {}.",
    "added": "Added what is new to {}.",
    "retrained": "Trained {} anew, from the whole folder.",
    "nothing": "There is nothing new to learn, so {} was not written.",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="it is made if there is none yet")
    add("data", type=Path, metavar="DIR", help="a project, or the page's download of one")
    add("-o", "--output", type=Path, metavar="NEW", help="default: replace MODEL, keeping the old")
    add("--force", action="store_true", help="write a model that is worse, or loses a label")
    add("--report", type=arguments.html_file, metavar="FILE.html", help="if it trains anew")
    add(PROGRESS_OPTION, action="store_true", help=SUPPRESS)
    arguments.add_json(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`learn`")
    require_memory()
    share_one_heap()
    output = args.output or args.model
    require_replaceable(output)
    if args.report:
        require_writable(args.report)
    if not args.data.is_dir():
        raise EdgegasError(f"{args.data}: there is no such folder.")
    from edgegas.training.learn.choose import learn

    folder = Folder(args.data)
    try:
        folder.read_plan()
    except EdgegasError as error:  # the model or the recordings show what the plan would
        say(str(error))
    file = ModelFile.read(args.model) if args.model.exists() else None
    renames = Shelf(folder, say).renames(file.digest) if file else {}
    inventory = Inventory(Recordings(folder, say), file.contents()[0] if file else None, renames)
    with progress(args.progress_as_json) as step:
        made = learn(folder, inventory, file, step)
    learned = made.learned
    unfit = [f"Left out {item.name}. {item.detail}" for item in inventory.of("unfit")]
    left_out = [f"Left out {name}. {why}" for name, why in learned.left_out.items()]
    say(*learned.notes, *unfit, *left_out, *learned.doubts)
    if learned.losses and not args.force:
        raise EdgegasError(f"{' '.join(learned.losses)} To write it anyway, give --force.")
    if made.data:
        if file and output == args.model and digest_on_disk(output) != file.digest:
            raise EdgegasError(f"{output} was replaced meanwhile; run this again.")
        say(*replace_model(output, made.data, like=args.model))
        learned = structs.replace(learned, digest=digest_on_disk(output))
    if made.score:
        learned = structs.replace(learned, score=_for_the_page(made.score, learned))
        if args.report:
            _write_report(args, made.score, learned)

    if args.json:
        show_json(to_builtins(learned))
        return
    if made.score:
        show_score(made.score)
    if made.data and (watch := ModelFile.read(output).contents()[0].watch):
        show(*watch.sentences())
    show(_DONE[learned.way].format(output))


def _for_the_page(score: "Score", learned: Learned) -> Trained:
    from edgegas.training.report.advice import advice

    about = {"digest": learned.digest, "advice": advice(score), "notes": learned.notes}
    return convert(score.summary() | score.details() | about, Trained)


def _write_report(args: Namespace, score: "Score", learned: Learned) -> None:
    """The model is worth having without it."""
    release_freed_memory()
    try:
        from edgegas.training.report.page import score_report

        title = f"Training on {args.data.resolve().name}"
        model = ModelFile.read(args.output or args.model)
        write_report(args.report, score_report(title, score, learned.notes, model))
    except (EdgegasError, OSError) as error:
        say(f"There is no report: {error}")
