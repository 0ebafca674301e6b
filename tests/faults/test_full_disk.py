"""A full disk gives a clear error, however early it is met."""

import pytest

from lastro.core import staging
from lastro.core.errors import LastroError, StoreError
from lastro.core.settings import Settings, load
from lastro.credit import request
from lastro.credit.run import open_run
from lastro.credit.sources_file import load_sources
from tests.faults.disks import small_disk


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 8, 60) as small:
        if not small.is_real:
            pytest.skip("this user may not mount a tmpfs")
        yield small


@pytest.mark.parametrize("holds", ["home", "store"])
def test_a_run_that_has_no_room_for_its_folders_and_locks_says_where(desk, disk, monkeypatch, holds):
    if holds == "home":
        monkeypatch.setenv("LASTRO_HOME", str(disk.folder / "home"))
    monkeypatch.setenv(
        "LASTRO_DATABASE_URL", f"sqlite:///{disk.folder if holds == 'store' else '.'}/lastro.db"
    )
    disk.fill(spare=4 * 2**20, inodes=True)
    errors = []
    for spare in disk.folder.glob("ballast?*"):
        try:
            with open_run(
                "r", request.update(load_sources(desk.sources()), None, False, None), load(Settings), {}
            ):
                break
        except LastroError as error:
            errors.append(str(error))
        spare.unlink()
    else:
        pytest.fail(f"it never started: {errors[-1]}")
    assert len(errors) > 2
    assert all(str(disk.folder) in error for error in errors), errors


def test_an_input_that_cannot_be_staged_says_why_and_can_be_once_there_is_room(disk, tmp_path, monkeypatch):
    monkeypatch.setenv("LASTRO_HOME", str(disk.folder))
    disk.fill()
    with pytest.raises(StoreError, match=f"{disk.folder}.*No space left"):
        staging.stage({"a": 1})
    disk.free()
    with staging.staged(load(Settings), staging.stage({"a": 1})) as document:
        assert document == {"a": 1}
