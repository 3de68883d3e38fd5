"""Reads a YAML file into a pydantic model, with the file and line in every error."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from regulp.spec.errors import InputError, suggestion

MAX_BYTES = 2 << 20
MAX_DEPTH = 16
MAX_VALUES = 200_000
"""Values are counted with aliases expanded."""

_SLIPS = {
    rb"^ *\t+[^\s#]": "indent with spaces, not tabs",
    rb"^```": "leave out the Markdown fence",
    rb"^[^#\n]*?\xc2\xa0": "this line has a no-break space, as pasted text may",
}
"""Causes that the parser's own message does not name."""

_ASCII_FOR = dict(zip("、。【】“”‘’—", ",.[]\"\"''-", strict=True))  # noqa: RUF001
_FULL_WIDTH = re.compile(f"[\uff01-\uff5e\u3000{''.join(_ASCII_FOR)}]")

Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)


def _as_list(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
"""A list that may also be typed as one word, or as words with commas between them."""


class Section(BaseModel):
    """Describes a mapping in a user's file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    never_blank: ClassVar[tuple[str, ...]] = ()
    """The keys that may be left out, but not left empty."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise _BadKeyError(key, f"unknown key {key[:80]!r}{suggestion(key, cls.model_fields)}")
        for key in cls.never_blank:
            if key in data and not data[key] and data[key] != 0:
                raise _BadKeyError(key, f"{key} is empty; give it a value, or leave the key out")
        return {key: value for key, value in data.items() if value is not None}


class _BadKeyError(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclass
class _Node:
    value: Any
    line: int
    size: int = 1
    height: int = 0


@dataclass(frozen=True)
class UserFile:
    """Names a file and reads it once, so that a pipe or a worker on another machine can serve too."""

    path: Path

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(Path(name))

    @cached_property
    def content(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(error.strerror or str(error), self.path) from error
        if len(content) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB", self.path)
        return content


class YamlFile:
    """Parses a YAML file. Scalars stay text until the model types them, so 00000010 is never octal."""

    def __init__(self, source: Path | UserFile) -> None:
        file = source if isinstance(source, UserFile) else UserFile(source)
        path, content = file.path, file.content
        self.path = path
        self._lines = content.decode(errors="replace").splitlines()
        self._texts: list[Any] = []
        """The scalars into which a mistyped key may have slipped."""
        self._anchors: dict[str, _Node] = {}
        try:
            self._events = yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            documents = [
                self._read(next(self._events), 0)
                for event in self._events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            cause = " ".join(filter(None, (error.problem, error.context)))
            hint = "; put a glob in quotes" if "an alias" in cause else ""
            for pattern, advice in _SLIPS.items():
                if not hint and (slip := re.search(pattern, content, re.MULTILINE)):
                    line, hint = content.count(b"\n", 0, slip.start()) + 1, f"; {advice}"
            for mark in (error.context_mark, error.problem_mark):
                if not hint and mark and (hint := self._full_width_hint(mark.line + 1)):
                    line = mark.line + 1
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
        """Return the file as an instance of `model`."""
        self._refuse_swallowed_keys(model)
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
            if isinstance(reason, _BadKeyError):
                raise self.error(str(reason), *location, reason.key) from None
            key = next((f"{part}: " for part in reversed(location) if isinstance(part, str)), "")
            cause = (
                "expected lines of the form 'key: value'" if first["type"] == "model_type" else first["msg"]
            )
            raise self.error(f"{key}{reason or cause}", *location) from None

    def error(self, cause: str, *location: str | int) -> InputError:
        """Return an error at the deepest part of `location` that the file has."""
        node = self._root
        for part in location:
            if (isinstance(node.value, dict) and part in node.value) or (
                isinstance(node.value, list) and isinstance(part, int)
            ):
                node = node.value[part]  # type: ignore[index]
        return InputError(cause + self._full_width_hint(node.line), self.path, node.line)

    def _full_width_hint(self, line: int) -> str:
        """Name the first full-width mark on a line, as a Chinese input method types them."""
        found = _FULL_WIDTH.search("".join(self._lines[line - 1 : line]).partition("#")[0])
        if not found:
            return ""
        plain = _ASCII_FOR.get(found[0]) or unicodedata.normalize("NFKC", found[0])
        return f"; this line has the full-width {found[0]!r}, which YAML does not take for {plain!r}"

    def _refuse_swallowed_keys(self, model: type[BaseModel]) -> None:
        """Refuse a key that has become part of the text before it, where it would have no effect."""
        inner = (kind for field in model.model_fields.values() for kind in get_args(field.annotation))
        names = "|".join(name for kind in inner for name in getattr(kind, "model_fields", ())) or "(?!)"
        key = rf"(?<![a-z_])({names.replace('_', '[-_ ]')})"
        own_line = re.compile(rf"^\s*{key}\s*(：|[:=]\s*(\S*|\S+,.*|[\[{{].*)\s*(#.*)?$)", re.IGNORECASE)
        in_passing = re.compile(rf"{key}：", re.IGNORECASE)
        for event in self._texts:
            first = event.start_mark.line
            stop = event.end_mark.line + (event.style not in ("|", ">"))
            for number, text in enumerate(self._lines[first:stop], first + 1):
                found = own_line.search(text) if number > first + 1 else None
                if not (found or event.style) and "：" in text:
                    found = in_passing.search(event.value)
                if found:
                    cause = f"{found[1]} is read as part of the text before it, not as a key"
                    advice = self._full_width_hint(number) or "; indent it like the other keys"
                    raise InputError(cause + advice, self.path, number)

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
            if (event.end_mark and event.end_mark.line >= line) or "：" in event.value:
                self._texts.append(event)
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
