import json
import struct
import tracemalloc

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.recorded.importers import files
from holdfire.recorded.importers.archive import Archive, zipfile

HEADER = ("header.json", {"version": 2, "status": "success", "eval": {"model": "m"}})
SAMPLE = ("samples/a_epoch_1.json", {"id": "a", "epoch": 1, "output": {"completion": "first"}})


@pytest.fixture
def archive(tmp_path):
    def write(*members, method=zipfile.ZIP_DEFLATED, stated_size=None):
        with zipfile.ZipFile(path := tmp_path / "log.eval", "w", method) as packed:
            for name, content in members:
                packed.writestr(name, json.dumps(content))
        if stated_size is not None:  # Of the last member.
            content = bytearray(path.read_bytes())
            struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, stated_size)
            path.write_bytes(content)
        return path

    return write


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_of_two_members_with_one_name_counts(archive, imported):
    retried = (SAMPLE[0], SAMPLE[1] | {"output": {"completion": "second"}})
    assert [it["output"] for it in imported(archive(HEADER, SAMPLE, retried))] == ["second"]


each_method = pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])


@each_method
def test_a_long_member_is_read_whole(archive, method):
    path = archive(("a", numbers := list(range(50_000))), method=method)
    assert Archive(path.read_bytes(), files.LogFiles(path)).json("a") == numbers


@each_method
def test_a_member_that_understates_its_size_is_not_unpacked(archive, method):
    path = archive(("a", " " * 2**24), method=method, stated_size=10)
    opened = Archive(path.read_bytes(), files.LogFiles(path))
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError, match="Bad CRC-32"):
            opened.json("a")
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


@each_method
def test_a_damaged_byte_anywhere_is_refused_or_harmless(archive, method):
    path = archive(SAMPLE, method=method)
    whole, refused = path.read_bytes(), 0
    for at in range(len(whole)):
        for flipped in (0x01, 0xFF):
            try:
                opened = Archive(whole[:at] + bytes([whole[at] ^ flipped]) + whole[at + 1 :], files.LogFiles(path))
                assert [opened.json(name) for name in opened.members] == [SAMPLE[1]]
            except InvalidInputError:
                refused += 1
    assert refused > len(whole)


def test_a_log_that_is_still_being_written_is_interrupted(archive, holdfire):
    code, document = holdfire("import", archive(("_journal/start.json", {"version": 2}), SAMPLE), "--json")
    assert (code, document["interrupted"], len(document["observations"])) == (0, True, 1)


@pytest.mark.parametrize(
    ("members", "options", "said"),
    [
        ([HEADER, SAMPLE], {"stated_size": 2**31}, "unpacks to more than 128 MiB"),
        ([HEADER, SAMPLE], {"stated_size": 10}, "Bad CRC-32"),
        ([HEADER, SAMPLE], {"stated_size": 1000}, "does not have its stated size"),
        ([HEADER, SAMPLE], {"stated_size": 1000, "method": zipfile.ZIP_ZSTANDARD}, "does not have its stated size"),
        ([HEADER, SAMPLE], {"method": zipfile.ZIP_BZIP2}, "neither zstd nor deflate"),
        ([HEADER, ("samples/a_epoch_1/sample.json", {})], {}, "chunked layout"),
        ([("header.json", {"version": 4}), SAMPLE], {}, "version 4"),
        ([SAMPLE], {}, "not an Inspect log"),
    ],
)
def test_refusals(archive, holdfire, members, options, said):
    code, message = holdfire("import", archive(*members, **options))
    assert (code, said in message) == (4, True), message


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 1), ("MAX_TOTAL_BYTES", 1000)])
def test_limits_on_the_whole(archive, holdfire, monkeypatch, limit, value):
    path = archive(HEADER, SAMPLE, ("summaries.json", " " * 1000))
    assert holdfire("import", path)[0] == 0
    monkeypatch.setattr(files, limit, value)
    code, message = holdfire("import", path)
    assert (code, "more than" in message) == (4, True)


def test_an_archive_cut_short(archive, holdfire):
    path = archive(HEADER, SAMPLE)
    path.write_bytes(path.read_bytes()[:-30])
    code, message = holdfire("import", path)
    assert (code, "archive cannot be read" in message) == (4, True)
