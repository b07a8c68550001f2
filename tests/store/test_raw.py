import pytest

from doorstep.installation import open_installation
from doorstep.model import UsageError
from doorstep.settings import Settings
from doorstep.store.raw import DocumentLost, RawStore
from tests.support.s3 import s3_bucket


@pytest.fixture(params=["folder", "s3"])
def raw(request, tmp_path, monkeypatch):
    if request.param == "folder":
        yield RawStore(tmp_path)
    else:
        with s3_bucket() as (url, environment):
            for name, value in environment.items():
                monkeypatch.setenv(name, value)
            yield RawStore(url)


def test_bytes_are_kept_once_under_their_hash(raw):
    digest, empty = raw.put(b"<p>page</p>"), raw.put(b"")
    assert raw.put(b"<p>page</p>") == digest
    assert (raw.get(digest), raw.get(empty), set(raw.hashes())) == (b"<p>page</p>", b"", {digest, empty})
    raw.delete(digest)
    with pytest.raises(DocumentLost, match="missing"):
        raw.get(digest)


def test_a_missing_bucket_and_a_bad_setting_are_named(monkeypatch):
    with s3_bucket() as (_, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(OSError, match=r"not available: NoSuchBucket$"):
            RawStore("s3://absent/raw").put(b"page")
        with pytest.raises(OSError, match="NoSuchBucket"):
            list(RawStore("s3://absent/raw").hashes())
        monkeypatch.setenv("AWS_ALLOW_HTTP", "")
        with pytest.raises(UsageError, match="AWS_"):
            RawStore("s3://absent/raw")


def test_a_damaged_file_is_noticed_and_mended_by_the_next_copy(tmp_path):
    raw = RawStore(tmp_path)
    digest = raw.put(b"page" * 100)
    [path] = tmp_path.glob("*/*.zst")
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(DocumentLost, match="damaged"):
        raw.get(digest)
    assert raw.get(raw.put(b"page" * 100)) == b"page" * 100


def test_a_relative_folder_is_in_the_home(folder):
    with open_installation(folder, settings=Settings(raw_url="pages")) as installation:
        installation.raw.put(b"page")
    assert len(list(folder.glob("pages/*/*.zst"))) == 1
