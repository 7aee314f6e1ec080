"""The multipart form of a transcription or a translation."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import Request
from pydantic import BaseModel, Field
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from sst.assist.glossary.limits import MAX_TERM_CHARACTERS
from sst.assist.glossary.wording import tidy
from sst.config import Latency, ServerSettings
from sst.errors import ConfigError
from sst.languages import normalise
from sst.server.openai.interpreter import Order
from sst.server.refusals import too_large
from sst.server.routes.dependencies import BINARY, prompt_body
from sst.server.routes.schemas import Language

MAX_FIELDS = 256
_BETWEEN_ITEMS = re.compile(r"[,;:\n，；：、。]|[.!?](?:\s|$)")
_MOST_WORDS, _MOST_CHARACTERS = 3, 40  # of an item in a prompt; any longer one is prose


class Fields(BaseModel):
    """Others, such as `model`, `temperature` and `chunking_strategy`, change nothing."""

    response_format: Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"] = "json"
    stream: bool = False
    language: Language | None = Field(None, description="the one that is spoken; else detected")
    languages: list[Language] = Field([], description="those that it is detected among")
    target_language: Language = Field("en", description="of a translation")
    latency: Latency = "offline"
    prompt: str = Field("", description="names and terms to expect, with commas between them")
    keywords: list[Annotated[str, Field(max_length=MAX_TERM_CHARACTERS)]] = []
    timestamp_granularities: list[Literal["word", "segment"]] = []

    def order(self, translate: bool) -> Order:
        if self.language and self.languages:
            raise ConfigError("give `language` or `languages[]`, not both")
        named = [self.language] if self.language else self.languages
        items = filter(_is_term, map(tidy, _BETWEEN_ITEMS.split(self.prompt)))
        return Order(
            sources=tuple(dict.fromkeys(normalise(name) for name in named if name != "auto")),
            target=normalise(self.target_language) if translate else None,
            latency=self.latency,
            speakers=self.response_format == "diarized_json",
            keywords=tuple(filter(None, [*map(tidy, self.keywords), *items])),
        )


def _is_term(item: str) -> bool:
    return len(item.split()) <= _MOST_WORDS and len(item) <= _MOST_CHARACTERS


def form_schema() -> dict[str, Any]:
    """What OpenAPI says of the form."""
    schema = Fields.model_json_schema()
    schema["required"] = ["file"]
    schema["properties"]["file"] = BINARY["schema"]
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


@asynccontextmanager
async def read_form(
    request: Request, limits: ServerSettings
) -> AsyncIterator[tuple[Fields, UploadFile]]:
    """Fields may follow the file, so it is spooled: past 1 MiB, into a file that has no name."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise ConfigError("send multipart/form-data, with the audio as `file`")
    refusal = too_large("The form", f"{limits.max_upload_mb} MiB", "max_upload_mb")
    parser = MultiPartParser(
        request.headers,
        prompt_body(request, limits.max_upload_mb << 20, refusal),
        max_files=1,
        max_fields=MAX_FIELDS,
        max_part_size=limits.max_json_kb << 10,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise ConfigError(f"The form cannot be read. {error.message}") from None
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            raise ConfigError("the form needs the audio as `file`, with a file name")
        yield _fields(form), file
    finally:
        await form.close()


def _fields(form: FormData) -> Fields:
    """A list repeats its name, with or without `[]`. An empty field counts as left out."""
    values: dict[str, Any] = {}
    for key, value in form.multi_items():
        name = key.removesuffix("[]")
        if name.startswith("known_speaker_"):
            raise ConfigError(f"`{name}` is not supported: enrol voices at /v1/voices instead")
        if value and (field := Fields.model_fields.get(name)):
            values[name] = [*values.get(name, []), value] if field.default == [] else value
    return Fields.model_validate(values)
