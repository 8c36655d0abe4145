"""The page's lists: the history, the labelled recordings, the labels and the models."""

import re
from pathlib import Path
from typing import Any

from edgegas.live.history.labeller import obstacle
from edgegas.live.outputs.web.words import clip_headline, sentence, standing_words
from edgegas.project.contents import contents_of
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory, Item
from edgegas.samples.numbering import number_in


class Lists:
    """As they are at one moment."""

    def __init__(self, folder: Folder, known: Inventory, left_out: dict[str, str]) -> None:
        """`left_out` has the reasons that Learn last gave, by recording."""
        self._folder, self._known, self._left_out = folder, known, left_out
        self._items = {item.path: item for item in known.items}

    @property
    def has_news(self) -> bool:
        """Whether Learn has anything to do."""
        is_untried = any(item.name not in self._left_out for item in self._known.of("new"))
        return is_untried or bool(self._known.card and self._known.must_retrain)

    def labelled(self, count: int) -> list[dict[str, Any]]:
        """Those that need a look come first, and then the newest."""

        def place(item: Item) -> tuple[bool, float, str]:
            return bool(item.looks_like), item.contents.ended_utc_s, item.name

        items = sorted(self._known.items, key=place, reverse=True)
        return [self.card(item.path) for item in items[:count]]

    def card(self, path: Path) -> dict[str, Any]:
        known, item = self._known, self._items.get(path)
        contents = item.contents if item else contents_of(path, known.options)
        about, name = contents.about, self._folder.name_of(path)
        gas = about.verdict["gas"] if about and about.verdict else None
        view = {
            "name": name,
            "number": number_in(path.name),
            "headline": clip_headline(about, known),
            "gas": gas and known.called_now(gas),
            "candidates": list(
                dict.fromkeys(map(known.called_now, about.candidates if about else ()))
            ),
            "onset_s": about and about.onset_s,
            "from_s": about and about.from_s,
            "to_s": about and about.to_s,
            "began_utc_s": about.began_utc_s if about and known.stays else None,
            "ended_utc_s": contents.ended_utc_s,
            "curves": contents.curves,
            "air": about and about.air,
            "is_alarm": bool(about and about.alarm),
        }
        if item is None:
            return view | {"label": None, "obstacle": obstacle(contents, known)}
        reason = self._left_out.get(name) if item.standing in ("new", "changed") else None
        return view | {
            "label": item.label,
            "amount": item.amount,
            "standing": "left_out" if reason else item.standing,
            "looks_like": item.looks_like,
            "words": self.in_the_pages_terms(reason) if reason else standing_words(item),
        }

    def in_the_pages_terms(self, text: str) -> str:
        """The page shows a recording from the history by its number, and no folder of its own."""
        text = text.replace(f"{self._folder.path}/", "").replace(" (`--only-taught`)", "")
        text = text.replace("`", "")
        text = re.sub(r"^taught-[-\d]+: ", "", text)
        for item in self._known.items:
            if item.path.name in text and (number := number_in(item.path.name)):
                text = text.replace(item.name, f"recording {number}")
        # A label keeps its own capitals.
        begins_with_one = re.split(r"[ /]", text)[0] in " ".join(self._known.labels).split()
        return text if begins_with_one else sentence(text)
