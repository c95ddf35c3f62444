from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.settings.serving import ServeSettings


def serve(
    folder: Path, /, *, settings: Annotated[ServeSettings, Parameter(name="*")] = ServeSettings()
) -> None:
    """Answer lookups over HTTP, from whichever model is published in the folder.

    Parameters
    ----------
    folder
        The model folder that `basket build` wrote.
    """
    from basket.service import server

    server.serve(folder, settings)
