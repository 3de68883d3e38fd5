"""The published schemas are current, and accept the files that regulp reads and writes."""

import json

import jsonschema
import pytest
import yaml
from commands import ROOT, regulp

from regulp.harness.cli.schemas import schema_text


def published(kind):
    return (ROOT / "schemas" / f"{kind}.schema.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["spec", "deviations", "results"])
def test_a_schema_is_current(kind):
    assert json.loads(published(kind)) == json.loads(schema_text(kind)), f"run: regulp schema {kind}"


def test_real_files_are_valid(tmp_path):
    ran = regulp(tmp_path, "run", "Div.float.sw-0ulp", "--target", "fault:vendor")
    jsonschema.validate(ran.record, json.loads(published("results")))
    drafted = yaml.safe_load(regulp(tmp_path, "draft", "regulp-report").output)
    assert drafted["deviations"]
    jsonschema.validate(drafted, json.loads(published("deviations")))
    for table in (ROOT / "spec" / "tables").iterdir():
        jsonschema.validate(yaml.safe_load(table.read_bytes()), json.loads(published("spec")))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(drafted, json.loads(published("spec")))
