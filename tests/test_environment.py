"""The core count, against fake cgroup files."""

import pytest

from seqdemo import environment


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_core_count_respects_container_quota(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for filename, content in files.items():
        (tmp_path / filename).write_text(content)
    monkeypatch.delenv("CPU_CORES", raising=False)
    monkeypatch.setattr(environment, "_CGROUP_DIRECTORY", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(64), raising=False)
    assert environment.get_core_count() == expected
