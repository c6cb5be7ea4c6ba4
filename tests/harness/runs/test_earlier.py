import pytest

from harness.runs import earlier
from tests.support import run_demo


@pytest.mark.slow
def test_a_run_parses_only_records_that_can_be_its_own_and_finds_a_renamed_folder(monkeypatch):
    run = run_demo("knn", sample=20)
    record, parsed, read = run.record, [], earlier.read_record
    monkeypatch.setattr(earlier, "read_record", lambda path: parsed.append(path) or read(path))

    def found():
        parsed.clear()
        return earlier.find_earlier(run.folder.parent, record, None, "demo").folder.name

    content = (run.folder / "result.json").read_text()
    for name, own in {"a": content, "b": content.replace(record.data_fingerprint, "0")}.items():
        (run.folder.parent / name).mkdir()
        (run.folder.parent / name / "result.json").write_text(own)
    assert (found(), len(parsed)) == (run.folder.name, 1)
    run.folder.rename(run.folder.with_name("renamed"))
    assert (found(), [path.parent.name for path in parsed]) == ("renamed", ["a", "renamed"])
