"""Files for jobs to work on. They have a path of their own, as only they may be large."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from clickworth.errors import ClickworthError
from clickworth.server.http import Refusal
from clickworth.server.web.common import BINARY, FILE_HEADERS, Id, new_router
from clickworth.web.store import JobStore
from clickworth.web.uploads import Upload, new_id

_BYTES = {"content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}}


def router(store: JobStore) -> APIRouter:
    routes = new_router("/uploads", "Uploads")

    @routes.post("", status_code=201, openapi_extra={"requestBody": _BYTES | {"required": True}})
    async def upload(
        request: Request, name: Annotated[str, Query(max_length=255, examples=["prices.csv"])]
    ) -> Upload:
        """Keep the body as a file, whose `name` tells its format. Give the `id` to a job."""
        id = new_id()
        try:
            with store.uploads.receiving(id, name) as file:
                async for chunk in request.stream():
                    await to_thread(file.write, chunk)
                if not file.tell():
                    raise ClickworthError(f"{name} is empty. Save or export it again.")
        except OSError as error:
            raise Refusal(503, f"Cannot keep the file: {error.strerror}. Delete some old results.") from error
        return store.uploads.get(id)

    @routes.get("/{id}", response_class=Response, responses={200: _BYTES})
    def download(id: Id) -> Response:
        """The file as it was uploaded."""
        path = store.uploads.path(id)
        return FileResponse(path, filename=path.name, media_type=BINARY, headers=FILE_HEADERS)

    @routes.delete("/{id}", status_code=204)
    def delete_upload(id: Id) -> None:
        """Delete a file that no job has used. The others go with the last job that used them."""
        store.delete_upload(id)

    return routes
