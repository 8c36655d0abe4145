"""Brings a data set's recordings to the same channels, in the same order and units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.datasets.giveaways import GIVES_IT_AWAY, giveaways
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, naming
from edgegas.reading import names
from edgegas.samples.channels import Channel
from edgegas.samples.flaws import COUNTER, flaw_of
from edgegas.samples.frames import Recording
from edgegas.signal.health import have_profile

_USUAL_SHARE = 0.9
"""Of the recordings. A channel that fewer have is left out, and not the recordings without it."""


def aligned(items: list[Labelled], notes: list[str], were_chosen: bool) -> list[Labelled]:
    """`were_chosen` says that the person named the columns, so only a lifeless one is left out."""
    items = _with_one_timing(_on_one_profile(items, notes), notes)
    wanted = _usual_channels(items, notes)
    having = []
    for item in items:
        if missing := [c.name for c in wanted if _place(item.recording, c, len(wanted)) is None]:
            notes.append(f"Left out {item.name}: it has no channel {', '.join(missing)}.")
        else:
            having.append(_with_channels(item, wanted))

    curves = [item.recording.values for item in having]
    flaws = {c: flaw_of([curve[:, n] for curve in curves], c) for n, c in enumerate(wanted)}
    flaws |= dict.fromkeys((wanted[n] for n in giveaways(having)), GIVES_IT_AWAY)
    is_alone = len(wanted) == 1

    def is_kept_despite(flaw: str, channel: Channel) -> bool:
        is_lifeless = flaw.startswith("is always")
        may_be_gas = flaw != COUNTER or bool(channel.unit) or names.is_(names.GAS, channel.name)
        return not is_lifeless and (were_chosen or (is_alone and may_be_gas))

    flaws = {c: flaw for c, flaw in flaws.items() if flaw and not is_kept_despite(flaw, c)}
    if len(flaws) == len(wanted):
        channel, flaw = next(iter(flaws.items()))
        raise EdgegasError(f"{channel.name} {flaw}, so there is nothing to learn; see --column.")
    notes += [f"Left out the channel {channel.name}: it {flaw}." for channel, flaw in flaws.items()]
    working = tuple(channel for channel in wanted if channel not in flaws)
    return [_with_channels(item, working) for item in having] if flaws else having


def _on_one_profile(items: list[Labelled], notes: list[str]) -> list[Labelled]:
    """Step 3 of one heater profile says nothing about step 3 of another."""
    profiles = Counter(filter(None, map(_profile, items)))
    if len(profiles) < 2:
        return items
    usual = profiles.most_common(1)[0][0]
    notes += [
        f"Left out {count} recordings on the heater profile {profile}, since most are on {usual}; "
        "to train on another, choose its sensor or its profile with --where."
        for profile, count in profiles.items()
        if profile != usual
    ]
    return [item for item in items if _profile(item) in (usual, None)]


def _profile(item: Labelled) -> str | None:
    heater = item.recording.channels.heater
    return item.recording.profile or (heater.profile if heater else None)


def _with_one_timing(items: list[Labelled], notes: list[str]) -> list[Labelled]:
    """Where no file names its heater profile, the times between the steps show it."""
    profiles: list[tuple[list[float], list[Labelled]]] = []
    for item in items:
        steps = [block.steps_s for block in item.recording.blocks if block.steps_s is not None]
        if steps and not item.recording.profile:
            own = np.median(np.vstack(steps), axis=0, keepdims=True)
            alike = (g for t, g in profiles if have_profile(own, t)[0])
            if (group := next(alike, None)) is None:
                profiles.append((own[0].tolist(), group := []))
            group.append(item)
    others = sorted(profiles, key=lambda profile: -len(profile[1]))[1:]
    left_out = {item.name for _, group in others for item in group}
    notes += [
        f"Left out {name}: its steps are timed otherwise than most, so it is on another heater "
        "profile. Train each profile by itself."
        for name in sorted(left_out)
    ]
    return [item for item in items if item.name not in left_out]


def _usual_channels(items: Sequence[Labelled], notes: list[str]) -> tuple[Channel, ...]:
    """Those of the commonest layout that nearly all have, each in its commonest stated unit."""
    layout = Counter(item.recording.channels.names for item in items).most_common(1)[0][0]
    first = next(item.recording for item in items if item.recording.channels.names == layout)
    wanted = []
    for channel in first.channels.gas:
        places = [(item.recording, _place(item.recording, channel, len(layout))) for item in items]
        found = [recording.channels.gas[place] for recording, place in places if place is not None]
        stated = Counter(each.unit for each in found if each.unit).most_common(1)
        if len(found) >= _USUAL_SHARE * len(items) or len(layout) == 1 or channel.step is not None:
            wanted.append(replace(channel, unit=stated[0][0] if stated else None))
        else:
            notes.append(f"Left out the channel {channel.name}: only some recordings have it.")
    if not wanted:
        raise EdgegasError("The recordings have no gas channel in common; choose with --column.")
    return tuple(wanted)


def _place(recording: Recording, channel: Channel, width: int) -> int | None:
    """One sensor is the same sensor under any name."""
    if width == len(recording.channels.gas) == 1:
        return 0
    found = names.matches(recording.channels.names, channel.name)
    return found[0] if found else None


def _with_channels(item: Labelled, wanted: tuple[Channel, ...]) -> Labelled:
    def rearranged(recording: Recording) -> Recording:
        order = [_place(recording, channel, len(wanted)) or 0 for channel in wanted]
        origin = recording.origin
        if len(origin.gas_columns) == len(recording.channels.gas):
            origin = replace(
                origin, gas_columns=tuple(origin.gas_columns[place] for place in order)
            )
        with naming(recording.source):
            return replace(recording.rearranged(order, wanted), origin=origin)

    return replace(
        item, recording=rearranged(item.recording), core=item.core and rearranged(item.core)
    )
