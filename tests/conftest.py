"""Under CTest, a run that skipped a test ends with the status that CTest shows as skipped."""

import os

import pytest

SKIPPED = 77


def pytest_configure(config):
    config.addinivalue_line("markers", "optional: it needs what `make test` does not install")


def pytest_sessionfinish(session, exitstatus):
    has_skips = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    is_clean = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if has_skips and is_clean and "PLEXA_UNDER_CTEST" in os.environ:
        session.exitstatus = SKIPPED
