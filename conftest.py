"""Declares regulp's options before pytest reads the command line, so that they may come before `suites`."""

pytest_plugins = ["regulp.harness.plugin.options"]
