"""The page's history on disk."""

import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from edgegas.datasets import dataset
from edgegas.errors import EdgegasError
from edgegas.live.history.archive import Archive
from edgegas.live.history.batch import NextBatch
from edgegas.live.history.clip import Frames
from edgegas.live.outputs.web.words import clip_headline
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import fingerprint_of
from edgegas.samples.labels import folder_name
from edgegas.samples.quantity import Quantity

CAP = 300_000


def frames(model, seed):
    times_s = np.arange(1000) / 5
    values = np.random.default_rng(seed).normal(500, 1, (1000, 1))
    values[500] = np.nan
    return Frames(1.8e9 + times_s, times_s, values, model.card.expected.channels)


def test_the_history_stays_within_its_cap_and_never_evicts_a_labelled_clip(model, tmp_path):
    archive = Archive(tmp_path / "history", CAP, print)
    archive.set_label(archive.add(frames(model, 0), None), "ethanol", None)
    for seed in range(1, 60):
        newest = archive.add(frames(model, seed), None)
    assert (tmp_path / "history").stat().st_size <= CAP
    kept = [clip.number for clip in Archive(tmp_path / "history", CAP, print).newest(100)]
    assert 10 < len(kept) < 40
    assert kept == [*range(newest, newest - len(kept) + 1, -1), 1]

    with pytest.raises(EdgegasError, match="--history-size"):
        for seed in range(60):
            archive.set_label(archive.add(frames(model, seed), None), "ethanol", None)
    assert archive.newest(1)[0].label is None
    assert (tmp_path / "history").stat().st_size <= CAP


def test_a_batch_reads_back_with_its_labels_amounts_and_fingerprints(model, tmp_path):
    archive = Archive(tmp_path / "history", CAP, print)
    archive.set_label(archive.add(frames(model, 0), None), "=new", Quantity(2.5, "% v/v"))
    batch = NextBatch(archive, model.card)
    assert batch.checked("=new ", "1,5", "") == ("=new", Quantity(1.5, "% v/v"))
    with pytest.raises(EdgegasError, match="in % v/v"):
        batch.checked("=new", "5", "ppm")
    for slip in ("1.000", "1,000", "5O", "1/2", "50 ppb"):
        with pytest.raises(EdgegasError, match=slip):
            batch.checked("methane", slip, "ppm")
    batch.write(tmp_path / "batch")
    (item,) = dataset.load_for(
        model.card, tmp_path / "batch", ReadOptions(), dataset.Labelling()
    ).items
    assert (item.label, item.amount) == ("=new", Quantity(2.5, "% v/v"))
    assert item.recording.fingerprint == batch.clips[0].summary.fingerprint
    assert "\n=" not in (tmp_path / "batch" / "amounts.csv").read_text()


def test_a_clips_standing_follows_the_model(model, tmp_path):
    archive, (first,) = Archive(tmp_path / "history", CAP, print), model.card.batches
    archive.set_label(archive.add(frames(model, 0), None), "ethanol", None, model.card.lineage)
    (clip,) = archive.labelled()
    marks = (clip.summary.fingerprint,)
    histories = {
        "open": (first,),
        "learned": (first, replace(first, fingerprints=marks, lessons=("ethanol",))),
        "learned_otherwise": (first, replace(first, fingerprints=marks, lessons=("methane",))),
        "unused": (first, replace(first, fingerprints=marks, unused=marks)),
        "outdated": (replace(first, added="another training"),),
    }
    for standing, batches in histories.items():
        batch = NextBatch(archive, replace(model.card, batches=batches))
        assert (batch.standing(clip), len(batch.clips)) == (standing, standing == "open")


def test_a_damaged_history_is_set_aside_and_a_newer_one_is_left_alone(tmp_path):
    notes, path = [], tmp_path / "history"
    path.write_bytes(b"damaged" * 100)
    assert Archive(path, CAP, notes.append).newest(1) == []
    assert "history.damaged-1" in notes[0]
    sqlite3.connect(path).execute("PRAGMA user_version = 2")
    newer = path.read_bytes()
    assert Archive(path, CAP, notes.append).newest(1) == []
    assert "newer edgegas" in notes[1]
    assert path.read_bytes() == newer


@given(st.text(min_size=1) | st.text("./\\~ _a", min_size=1))
def test_a_labels_folder_is_one_plain_visible_name(label):
    name = folder_name(label)
    assert not set(name) & set("/\\:\0")
    assert name == name.strip(". ")
    assert 0 < len(name.encode()) <= 120


def test_a_history_of_version_1_opens_whole(model, tmp_path):
    """The file is simulated, and is never made again."""
    kept = shutil.copy(ROOT / "tests" / "history-1.sqlite3", tmp_path)
    archive = Archive(Path(kept), CAP, print)
    unlabelled, labelled = archive.newest(10)
    assert (labelled.label, labelled.amount) == ("ethanol", Quantity(100, "ppm"))
    assert (unlabelled.label, unlabelled.summary.verdict["gas"]) == (None, "methane")
    assert clip_headline(labelled.summary, model.card).amount.startswith("About ")
    for clip in (labelled, unlabelled):
        assert fingerprint_of(archive.frames(clip.number).gas) == clip.summary.fingerprint
