import os
import stat
import sys

import pytest

from doorstep.installation import open_installation
from doorstep.settings import Settings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(folder):
    return sorted(path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077)


def test_a_folder_that_others_could_read_is_closed_on_open(folder, migrated_sqlite):
    (folder / "raw").mkdir(parents=True)
    (folder / "doorstep.db").write_bytes(migrated_sqlite.read_bytes())
    (folder / "doorstep.toml").write_text("")
    assert len(open_to_others(folder)) == 4
    with open_installation(folder, settings=Settings()) as installation, installation.db.write():
        assert (folder / "doorstep.db-wal").exists()
        assert open_to_others(folder) == []


def test_in_a_folder_that_is_everybodys_the_files_are_private_from_the_start(folder):
    folder.mkdir()
    folder.chmod(0o1777)
    with open_installation(folder, settings=Settings()) as installation, installation.db.write():
        assert open_to_others(folder) == [folder.name]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o1777
