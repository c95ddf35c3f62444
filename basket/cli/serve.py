from typing import Annotated

from cyclopts import Parameter

from basket.cli.flags import Folder
from basket.settings.serving import ServeSettings


def serve(
    folder: Folder, /, *, settings: Annotated[ServeSettings, Parameter(name="*")] = ServeSettings()
) -> None:
    """Answer lookups over HTTP, from whichever model is published in the folder."""
    from basket.service import server

    server.serve(folder, settings)
