"""The JSON Schemas of the files that regulp reads and writes."""

import json

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import BeforeValidatorFunctionSchema

from regulp.harness.deviations import DeviationsFile
from regulp.reports.record import Record
from regulp.spec.schema import SpecFile

_MODELS: dict[str, type[BaseModel]] = {"spec": SpecFile, "deviations": DeviationsFile, "results": Record}


class _Generator(GenerateJsonSchema):
    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """A `OneOrMore` list may also be written as text."""
        inner = super().function_before_schema(schema)
        return {"anyOf": [inner, {"type": "string"}]} if inner.get("type") == "array" else inner

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text(kind: str) -> str:
    schema = _MODELS[kind].model_json_schema(schema_generator=_Generator)
    schema["required"] = sorted({"format_version", *schema["required"]})
    return json.dumps({"$schema": _Generator.schema_dialect} | schema, indent=2) + "\n"
