import pytest


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Only a session that collects the suites starts a target and writes reports."""
    pluginmanager.import_plugin("regulp.harness.plugin.options")
    pluginmanager.import_plugin("regulp.harness.plugin")
