"""SQL in and out, through Arrow's ADBC drivers.

`queries` reads and `tables` writes, through a `Database`. `sqlite` and `postgres` hold what differs.
"""

from basket.errors import SettingError
from basket.exports.sql.database import Database, TableName
from basket.exports.sql.postgres import Postgres
from basket.exports.sql.sqlite import Sqlite
from basket.settings.urls import is_database, scheme_of

__all__ = ["Database", "TableName", "database_at"]


def database_at(url: str) -> Database:
    if not is_database(url):  # it is not repeated, as it may be a password in some other form
        raise SettingError("A database is named as postgresql://USER@HOST/NAME or sqlite:///FILE.")
    return Sqlite(url) if scheme_of(url) == "sqlite" else Postgres(url)
