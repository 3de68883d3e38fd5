"""Reads a YAML file into a pydantic model, with the file and line in every error."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from regulp.spec.errors import InputError, suggestion

MAX_BYTES = 2 << 20
MAX_DEPTH = 16
MAX_VALUES = 200_000
"""Counted with aliases expanded."""

_SLIPS = {
    rb"^ *\t+[^\s#]": "indent with spaces, not tabs",
    rb"^```": "leave out the Markdown fence",
    rb"^[^#\n]*?\xc2\xa0": "this line has a no-break space, as pasted text may",
}
"""Causes that the parser's own message does not name."""

Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)


def _as_list(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
"""A list that may also be typed as one word, or as words with commas between them."""


class Section(BaseModel):
    """A mapping in a user's file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise _UnknownKeyError(key, suggestion(key, cls.model_fields))
        return {key: value for key, value in data.items() if value is not None}


class _UnknownKeyError(ValueError):
    def __init__(self, key: str, hint: str) -> None:
        super().__init__(f"unknown key {key[:80]!r}{hint}")
        self.key = key


@dataclass
class _Node:
    value: Any
    line: int
    size: int = 1
    height: int = 0


class YamlFile:
    """Scalars stay text until the model types them, so that 00000010 is never read as octal."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._anchors: dict[str, _Node] = {}
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB", path)
            self._events = yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            documents = [
                self._read(next(self._events), 0)
                for event in self._events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except OSError as error:
            raise InputError(error.strerror or str(error), path) from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            cause = " ".join(filter(None, (error.problem, error.context)))
            hint = "; put a glob in quotes" if "an alias" in cause else ""
            for pattern, advice in _SLIPS.items():
                if not hint and (slip := re.search(pattern, content, re.MULTILINE)):
                    line, hint = content.count(b"\n", 0, slip.start()) + 1, f"; {advice}"
            raise InputError(f"not valid YAML: {cause}{hint}", path, line) from error
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise InputError(f"not UTF-8 text: {error.reason}", path, line) from error
        documents = [document for document in documents if document.value is not None]
        if not documents:
            raise InputError("the file is empty", path, 1)
        if len(documents) > 1:
            raise InputError("a second YAML document starts here; keep to one", path, documents[1].line)
        self._root = documents[0]

    def parse(self, model: type[Model], format_version: int) -> Model:
        data = _plain(self._root)
        stated = str(data.get("format_version")) if isinstance(data, dict) else ""
        if stated.isdecimal() and (len(stated) > 9 or int(stated) > format_version):
            cause = f"format_version {stated[:20]} is newer than this regulp reads ({format_version})"
            raise self.error(f"{cause}; upgrade regulp", "format_version")
        try:
            return model.model_validate(data)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            location, reason = first["loc"], first.get("ctx", {}).get("error")
            if isinstance(reason, _UnknownKeyError):
                raise self.error(str(reason), *location, reason.key) from None
            key = next((f"{part}: " for part in reversed(location) if isinstance(part, str)), "")
            cause = (
                "expected lines of the form 'key: value'" if first["type"] == "model_type" else first["msg"]
            )
            raise self.error(f"{key}{reason or cause}", *location) from None

    def error(self, cause: str, *location: str | int) -> InputError:
        """An error at the deepest part of `location` that the file has."""
        node = self._root
        for part in location:
            if (isinstance(node.value, dict) and part in node.value) or (
                isinstance(node.value, list) and isinstance(part, int)
            ):
                node = node.value[part]  # type: ignore[index]
        return InputError(cause, self.path, node.line)

    def _read(self, event: Any, depth: int) -> _Node:
        line = event.start_mark.line + 1
        aliased = self._anchors.get(event.anchor or "") if isinstance(event, yaml.AliasEvent) else None
        if depth + (aliased.height if aliased else 0) > MAX_DEPTH:
            raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels", self.path, line)
        if aliased:
            return aliased
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"*{event.anchor} names no anchor; put a glob in quotes", self.path, line)
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("", "~", "null")
            node = _Node(None if is_null else event.value, line)
        else:
            node = _Node([], line)
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                node.value.append(child := self._read(inner, depth + 1))
                node.size += child.size
                node.height = max(node.height, child.height + 1)
                if node.size > MAX_VALUES:
                    raise InputError(f"expands past the limit of {MAX_VALUES:,} values", self.path, line)
            if isinstance(event, yaml.MappingStartEvent):
                node.value = self._mapping(node.value)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, nodes: list[_Node]) -> dict[str, _Node]:
        own: dict[str, _Node] = {}
        for key, value in zip(nodes[0::2], nodes[1::2], strict=True):
            if not isinstance(key.value, str):
                raise InputError("a key must be plain text", self.path, key.line)
            name = key.value.lower().replace("-", "_").replace(" ", "_")
            if name in own:
                raise InputError(
                    f"duplicate key {name!r}, first on line {own[name].line}", self.path, key.line
                )
            own[name] = _Node(value.value, key.line)
        if "<<" in own and isinstance(own["<<"].value, dict):
            inherited: dict[str, _Node] = own.pop("<<").value
            return inherited | own
        return own


def _plain(node: _Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(child) for key, child in node.value.items()}
    return [_plain(child) for child in node.value] if isinstance(node.value, list) else node.value
