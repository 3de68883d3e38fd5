"""The JSON Schemas of the files that regulp reads and writes."""

import ast
import inspect
import json
from itertools import pairwise

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import BeforeValidatorFunctionSchema, ModelSchema

from regulp.harness.run.deviations_file import DeviationsFile
from regulp.results.record import Record
from regulp.spec.schema import SpecFile

_MODELS: dict[str, type[BaseModel]] = {"spec": SpecFile, "deviations": DeviationsFile, "results": Record}


class _Generator(GenerateJsonSchema):
    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """Allow text in place of a `OneOrMore` list."""
        inner = super().function_before_schema(schema)
        return {"anyOf": [inner, {"type": "string"}]} if inner.get("type") == "array" else inner

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        """Describe each field by its docstring. pydantic's own option does so at every start, and slowly."""
        described = super().model_schema(schema)
        (definition,) = ast.parse(inspect.getsource(schema["cls"])).body
        for field, following in pairwise(ast.iter_child_nodes(definition)):
            match field, following:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    described["properties"][name]["description"] = inspect.cleandoc(text)
        return described

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text(kind: str) -> str:
    schema = _MODELS[kind].model_json_schema(schema_generator=_Generator)
    schema["required"] = sorted({"format_version", *schema["required"]})
    return json.dumps({"$schema": _Generator.schema_dialect} | schema, indent=2) + "\n"
