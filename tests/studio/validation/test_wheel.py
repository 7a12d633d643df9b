from importlib.metadata import version

import pytest

from jumpseat import JumpseatError
from jumpseat.studio.validation import wheel


def test_only_this_versions_aarch64_wheel_is_taken(tmp_path):
    (path := tmp_path / f"jumpseat-{version('jumpseat')}-py3-none-linux_x86_64.whl").touch()
    with pytest.raises(JumpseatError, match="for aarch64"):
        wheel.read_metadata(path)


def test_an_install_with_no_source_tree_asks_for_a_wheel(tmp_path, monkeypatch):
    (tmp_path / "jumpseat-0.2.0.dist-info").mkdir()
    (tmp_path / "jumpseat-0.2.0.dist-info" / "METADATA").write_text("Name: jumpseat\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(JumpseatError, match="--wheel"):
        wheel.find_source_tree()
