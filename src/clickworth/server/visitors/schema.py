"""The OpenAPI entries of the routes that FastAPI does not serve."""

from typing import Any

import msgspec

from clickworth.live import Receipt
from clickworth.live.intake import MAX_EVENTS, MAX_ID_LENGTH, MAX_TEXT_LENGTH
from clickworth.visitors.events.layouts import CLICK_IDS

_PLACE = "#/components/schemas/{name}"


def _field(description: str, longest: int = MAX_TEXT_LENGTH) -> dict[str, Any]:
    return {"type": ["string", "number", "null"], "maxLength": longest, "description": description}


def _json(description: str, name: str) -> dict[str, Any]:
    schema = {"$ref": _PLACE.format(name=name)}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_EVENT = {
    "type": "object",
    "description": "One event. A call in Segment's shape is read too.",
    "properties": {
        "user_id": _field("The visitor, or their account if there is an anonymous_id", MAX_ID_LENGTH),
        "anonymous_id": _field("The browser", MAX_ID_LENGTH),
        "event": _field("Its name"),
        "timestamp": _field("In any usual spelling. By default, now"),
        "item_id": _field("The product"),
        "category": _field("The page's title or category"),
        "value": _field("An amount of money. Needs the token"),
        "currency": _field("Of the value"),
        "order_id": _field("The same on all lines of an order, and on its refunds", MAX_ID_LENGTH),
        "status": _field("Of an order. One that is cancelled, failed or refunded does not count"),
        **{name: _field("The id of the click on an ad that brought the visitor", 500) for name in CLICK_IDS},
        "message_id": _field("Unique to the event, so that it counts once", MAX_ID_LENGTH),
    },
    "examples": [{"user_id": "007", "event": "view_item", "timestamp": "2025-03-01T12:00:00Z"}],
}
_ONE = {"$ref": _PLACE.format(name="Event")}
_LIST = {"type": "array", "items": _ONE, "maxItems": MAX_EVENTS}
_BATCH = {"type": "object", "properties": {"batch": _LIST}, "required": ["batch"]}

SCHEMAS = {
    "Event": _EVENT,
    "Events": {"anyOf": [_ONE, _LIST, _BATCH]},
    **msgspec.json.schema_components([Receipt], ref_template=_PLACE)[1],
}
POST_EVENTS = {
    "tags": ["Visitors"],
    "summary": "Record events",
    "description": "One event, a list, or a Segment batch. Once they are acknowledged, they are stored.",
    "requestBody": {"required": True, **_json("The events", "Events")},
    "responses": {
        "200": _json("All were kept", "Receipt"),
        "207": _json("All were kept but those listed", "Receipt"),
        "4XX": _json("None was kept", "Problem"),
        "503": _json("Send them again", "Problem"),
    },
}
POST_BATCH = POST_EVENTS | {
    "summary": "Record events from Segment's libraries",
    "description": "As `/events`. Give the library the token as its write key; any other key is no token.",
}
GET_TAG = {
    "tags": ["Visitors"],
    "summary": "The script that sends events from a page",
    "responses": {"200": {"description": "The script", "content": {"text/javascript": {}}}},
}
