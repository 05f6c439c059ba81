"""The tools as an MCP server, with the options that the commands have."""

import logging
import threading
from collections.abc import Callable, Mapping
from inspect import Parameter, getdoc, signature
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import Field

import clickworth
from clickworth.assistant import tools
from clickworth.assistant.folder import Folder
from clickworth.campaign import options as plan
from clickworth.errors import ClickworthError, worded
from clickworth.options import Kind, Option
from clickworth.review import options as review
from clickworth.runtime import send_notes_to

_INSTRUCTIONS = (
    "clickworth checks, prices and exports search campaigns on the user's own machine. For a new campaign: "
    "read_page, write a draft, check_draft until what matters passes, then plan_campaign. Tell the user "
    "every note that a result has. Files are named relative to {folder}."
)
_Texts = Annotated[list[str], tools.ONE_OR_MORE]
_TYPES: dict[Kind, Any] = {
    "amount": float, "share": float, "count": int, "text": str, "texts": _Texts, "files": _Texts
}  # fmt: skip
_RENAMED: dict[object, dict[str, str]] = {tools.price_phrases: {"model": "prices"}}
"""A tool's own name for each field that the library's messages call otherwise."""
# The assistant is the writer, and display campaigns need indexes and models that it cannot make.
_PLAN_OPTIONS = {
    name: option
    for name, option in plan.OPTIONS.items()
    if option.section not in ("Ads", "Display") and option.kind != "model"
}


class _Notes(logging.Handler):
    """Collects the library's notes. One tool runs at a time, so that each gets its own."""

    def __init__(self) -> None:
        super().__init__()
        self.turn = threading.Lock()
        self.said: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.said.append(record)


class _StrictServer(MCPServer):
    """The SDK ignores an argument that it does not know, so a misnamed budget would go unnoticed."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known):
                raise ToolError(f"{name} has no argument `{min(unknown)}`. It has: {', '.join(known)}.")
        return await super().call_tool(name, arguments, context)


def build_server(folder: Folder) -> MCPServer:
    """Make the server, whose tools read and write in `folder` alone."""
    server = _StrictServer(
        "clickworth",
        instructions=_INSTRUCTIONS.format(folder=folder.root),
        version=clickworth.__version__,
        log_level="WARNING",
    )
    send_notes_to(notes := _Notes())
    declared: dict[Callable[..., tools.Result], Mapping[str, Option]] = {
        tools.read_page: {},
        tools.check_draft: {},
        tools.price_phrases: {},
        tools.plan_campaign: _PLAN_OPTIONS,
        tools.review_account: review.OPTIONS,
        tools.read_test: {},
    }
    for tool, options in declared.items():
        writes = "output" in signature(tool).parameters
        server.add_tool(
            _served(tool, options, folder, notes),
            name=tool.__name__,
            description=getdoc(tool),
            annotations=ToolAnnotations(read_only_hint=not writes, destructive_hint=False),
        )
    return server


def _served(
    tool: Callable[..., tools.Result], options: Mapping[str, Option], folder: Folder, notes: _Notes
) -> Callable[..., tools.Result]:
    """Give a tool its folder and its options, and pass on its notes and errors."""

    def in_words(said: object) -> str:
        return worded(said, lambda field: f"`{_RENAMED.get(tool, {}).get(field, field)}`")

    def call(**arguments: Any) -> tools.Result:
        with notes.turn:
            notes.said.clear()
            try:
                given = {name: value for name, value in arguments.items() if value is not None}
                for name in given.keys() & options.keys():
                    if options[name].kind == "files":
                        find = folder.page if options[name].metavar == "PAGE" else folder.file
                        given[name] = list(map(find, given[name]))
                result = tool(folder, **given)
            except ClickworthError as error:
                raise ToolError(" ".join(map(in_words, [*notes.said[: tools.ROWS], error]))) from error
            return result | {"notes": [*map(in_words, notes.said[: tools.ROWS]), *result.get("notes", ())]}

    _, *own = (p for p in signature(tool).parameters.values() if p.kind is not Parameter.VAR_KEYWORD)
    parameters = [*own, *(_parameter(name, option) for name, option in options.items())]
    call.__signature__ = signature(tool).replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__name__ = tool.__name__
    return call


def _parameter(name: str, option: Option) -> Parameter:
    kind = Literal[option.choices] if option.choices else _TYPES[option.kind]
    described = Annotated[kind | None, Field(description=option.help)]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=described)
