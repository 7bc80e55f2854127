import pytest

from tests.fuzz import seeds


@pytest.mark.parametrize("parser", seeds.PARSERS)
def test_each_fuzzer_has_files_to_start_from(parser, tmp_path, monkeypatch):
    monkeypatch.setattr(seeds, "FAMILIES", ["norms"])
    seeds.write_seeds(tmp_path, parser)
    contents = {path.read_bytes() for path in (tmp_path / parser).iterdir()}
    assert len(contents - {b""}) >= 2
