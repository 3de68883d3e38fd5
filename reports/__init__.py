"""Renders a record as HTML, Markdown, CSV, JUnit XML and terminal text."""
