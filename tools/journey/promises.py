"""What must hold after any order. Each takes the `Person` whose journey it is."""

from journey.bench import AIR
from journey.device import SOON_S, eventually


def require_the_folder_holds_every_label(person):
    labels = {mark: name.split("/")[0] for mark, name in person.files().items()}
    assert labels == person.book.labels_of_files, "The folder holds just what was labelled."
    listed = {card["name"]: card["label"] for card in person.contents()["recordings"]}
    assert listed == {name: name.split("/")[0] for name in person.files().values()}, (
        "One list shows every labelled recording."
    )
    failures = [line for line in person.device.said if "An output" in line or "Traceback" in line]
    assert not failures, f"Nothing fails within. {failures}"


def require_only_what_was_vouched_for(person, file):
    """Returns the recordings that it has learned."""
    card, store = file.contents(with_store=True)
    lessons = {
        mark: lesson
        for batch in card.batches
        for mark, lesson in zip(batch.fingerprints, batch.lessons, strict=True)
        if mark not in batch.unused
    }
    assert lessons.keys() <= person.book.recordings.keys(), "It learns only what was labelled."
    learned = {mark: v for mark, v in person.book.recordings.items() if mark in lessons}
    wrong = [v for mark, v in learned.items() if v.has_a_file and v.label != lessons[mark]]
    assert not wrong, f"It learns each recording under its label. {wrong}"
    labels = {vouched.label for vouched in learned.values()}
    assert {example.label for example in store} == set(card.labels) == labels, (
        "Its labels are those that it was given."
    )
    windows = {(example.batch, example.recording) for example in store}
    assert len(windows) <= len(learned), "It holds no window of a discarded recording."
    return tuple(learned.values())


def require_it_is_in_the_history(person, events, first):
    """The frames from `first` on gave these events."""
    rate_hz, sent = person.bench.nose.rate_hz, person.bench.sent
    offset = len(sent) - 1 - round(person.device.view["time_s"] * rate_hz)
    verdicts = [event for event in events if event.get("final")]
    if person.stays:  # which ends the stretch that is still open
        person.device.call("start", label=AIR)
        person.device.call("cancel")

    def holder_of(verdict, cards):
        place = offset + round(verdict["time_s"] * rate_hz)
        return next(((c, places) for c, places in cards if place in places), None)

    def holders():
        newest = person.contents(history=12)["history"]
        cards = [(c, person.places(c)) for c in newest if c["headline"] and c["curves"]]
        found = [holder_of(verdict, cards) for verdict in verdicts]
        return all(found) and [found]

    (found,) = eventually(holders, "Every verdict is in History.", person.trickle, SOON_S)
    for verdict, (card, places) in zip(verdicts, found, strict=True):
        assert places == list(range(places[0], places[-1] + 1)), "It keeps the frames whole."
        if not person.stays:
            assert card["onset_s"] == verdict["onset_s"], "It keeps each puff's own verdict."
            onset = offset + round(verdict["onset_s"] * rate_hz)
            assert places[0] <= max(onset, first), "It keeps a puff from its start."
        if verdict["gas"] and card["gas"]:
            title = card["headline"]["title"]
            assert title.endswith(verdict["gas"]), f"A recording has its own name. {title}"


def require_no_wrong_name(person, smell, events):
    taught = person.book.models[person.digest]
    if smell == AIR or taught.is_misled or not taught.knows(smell):
        return
    finals = [event["gas"] for event in events if event.get("final")]
    is_clean = person.device.view["headline"]["tone"] == "clean"
    name = AIR if person.stays and is_clean else finals[-1] if finals else None
    if name in (None, taught.names[smell]):
        return
    air = person.rezeros[-1] if person.rezeros and person.device.view["zeroing"] else taught.air
    is_excused = person.stays and taught.could_take_for(name, person.bench.nose.levels(smell), air)
    assert is_excused, f"A taught gas is never clean air or another gas. {smell} was {name}."
