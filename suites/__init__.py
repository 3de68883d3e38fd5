"""The standard, as pytest suites: one test for each rule of docs/judging.md.

A test that takes `measured` runs once for each part of each selected claim, which it gets as `claim`.
`@pytest.mark.claims(where=...)` limits it to some claims. A failed test fails its claim and the run.
"""
