import io
import shutil
import sys
from types import SimpleNamespace

import pytest
import soundfile

import audioverify as av
from audioverify.cli import main


@pytest.fixture(scope="session")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("material")
    clips, labels = av.datasets.make_clips(["alarm"], n_clips=4)
    for index, (clip, label) in enumerate(zip(clips, labels, strict=True)):
        (folder / "clips" / label).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / "clips" / label / f"{index}.wav", *clip)
    (folder / "nights").mkdir()
    for seed, name in enumerate("ab"):
        recording, events = av.datasets.make_soundscape(["alarm"], n_events=2, snr=20, random_state=seed)
        soundfile.write(folder / f"nights/{name}.wav", *recording)
        av.write_events(events, folder / f"nights/{name}.txt")
    model = av.presets.two_class_verifier().fit(*av.load_folder(folder / "clips"))
    av.save_model(model, folder / "alarm.model")
    return folder, model


@pytest.fixture
def model(material):
    return material[1]


@pytest.fixture(autouse=True)
def workplace(material, tmp_path, monkeypatch):
    """Each test runs in a folder of its own, with clips/, annotated nights/ and alarm.model."""
    monkeypatch.chdir(shutil.copytree(material[0], tmp_path / "work"))


class Trickle(io.BytesIO):
    """A pipe that gives an odd number of bytes at a time."""

    def read1(self, size):
        return super().read1(min(size, 4999))


@pytest.fixture
def run(capsys, monkeypatch):
    def run(command, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(stdin)))
        try:
            status = main(command.split())
        except SystemExit as end:
            status = end.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err.splitlines())

    return run
