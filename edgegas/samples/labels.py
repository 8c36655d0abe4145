"""When two labels are one, and labels as the names of folders."""

import hashlib
import re
import unicodedata

MOST_LABELS = 100
_UNSAFE = re.compile(r'^[.~\s]|^_(?=_MACOSX)|[/\\:*?"<>|\x00-\x1f]|[.\s]$')
"""On some system, or because training takes such a folder for a hidden one."""
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?|(amounts|recordings)\..*")
_LONGEST_BYTES = 120
"""Windows allows 260 characters for a whole path."""


def folder_name(label: str) -> str:
    """The label itself wherever it can be. Otherwise it is a name that leads nowhere else."""
    name = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", label)
    if _RESERVED.fullmatch(name) or len(name.encode()) > _LONGEST_BYTES or not name.isprintable():
        return "label-" + hashlib.sha256(label.encode()).hexdigest()[:12]
    return name


def is_folder_name(label: str) -> bool:
    return bool(label) and label.isprintable() and folder_name(label) == label


def folder_name_fault(label: str) -> str | None:
    """Why a name that a person has typed cannot be a folder's, if it cannot."""
    if is_folder_name(label):
        return None
    if not label:
        return "Give it a name."
    if not label.isprintable():
        return "A name cannot hold a tab, a line break or another unseen character."
    if unsafe := _UNSAFE.search(label):
        where = (
            "hold" if unsafe[0] in '/\\:*?"<>|' else "end with" if unsafe.start() else "begin with"
        )
        return f"A name cannot {where} “{unsafe[0]}”, since it becomes a folder's name."
    if _RESERVED.fullmatch(label):
        return f"The name “{label}” is reserved on some systems; choose another."
    return "That name is too long; give a shorter one."


def label_key(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip().casefold()
