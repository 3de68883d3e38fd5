"""The judge, the sweep loop, the pytest plugin and the command line."""
