import errno
import os
import sys

import pytest

from memkit.repo.files import flush_folder, replace_file

fcntl = pytest.importorskip("fcntl")


@pytest.mark.parametrize(("is_supported", "expected"), [(True, "full"), (False, "fsync")])
def test_on_macos_the_drive_itself_is_flushed(tmp_path, monkeypatch, is_supported, expected):
    calls = []

    def control(_, request):
        if not is_supported or request != fcntl.F_FULLFSYNC:
            raise OSError(errno.ENOTSUP, "not supported")
        calls.append("full")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    replace_file(tmp_path / "a", b"kept", flush=True)
    flush_folder(tmp_path)
    assert (calls, (tmp_path / "a").read_bytes()) == ([expected] * 2, b"kept")
