"""The Spark session of a job, and Spark's failures as one sentence."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from basket.errors import ClusterError, SettingError
from basket.jit.environment import environment
from basket.settings.spark import SparkSettings
from basket.settings.urls import complaint

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

PARTITIONS = "spark.basket.parts"
"""The key of Spark's configuration that fixes the number of partitions."""

_USUAL = {
    "spark.app.name": "basket",
    "spark.driver.maxResultSize": "0",  # the model comes to the driver, whatever its size
    "spark.driver.memory": "4g",
    "spark.log.level": "ERROR",
    "spark.sql.execution.arrow.maxBytesPerBatch": "8m",  # the JVM holds several copies of a batch
    "spark.ui.enabled": "false",  # it would listen on every interface, with no password
    "spark.ui.showConsoleProgress": "false",
}
_MISSING = re.compile("ModuleNotFoundError|AttributeError: Can't get attribute")
_LOOPBACK = dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
_NO_CONNECT = (
    "basket does not run over Spark Connect; give Spark a master such as spark://HOST:7077 and no remote, "
    "or read the orders on this machine, as with basket.read(frame.toArrow())."
)


def refuse_connect(frame_or_session: object) -> None:
    """A client of Spark Connect sees neither the cluster's cores nor a frame's partitions."""
    if type(frame_or_session).__module__.startswith("pyspark.sql.connect."):
        raise SettingError(_NO_CONNECT)


@contextmanager
def spark_session(settings: SparkSettings) -> Iterator["SparkSession"]:
    """A session that is running already is used as it is, and left running."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise SettingError("The engine spark needs pyspark; install basket's extra `spark`.") from None
    asks_for_connect = "spark.remote" in settings.config or settings.config.get("spark.api.mode") == "connect"
    if asks_for_connect or settings.master.startswith("sc://") or "SPARK_REMOTE" in os.environ:
        raise SettingError(_NO_CONNECT)
    if running := SparkSession.getActiveSession():
        refuse_connect(running)
        yield running
        return
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise ClusterError("Spark needs Java 17 or later; install it, or set JAVA_HOME.")
    config, variables = _USUAL | settings.config, {"PYSPARK_PYTHON": sys.executable}
    if settings.master.startswith("local"):
        config, variables = _LOOPBACK | config, variables | {"SPARK_LOCAL_IP": "127.0.0.1"}
    unset = {name: value for name, value in variables.items() if name not in os.environ}
    with environment(unset), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # none is used
        with blaming_spark(settings.config):
            spark = SparkSession.builder.master(settings.master).config(map={**config}).getOrCreate()
        try:
            yield spark
        finally:
            spark.stop()


@contextmanager
def blaming_spark(config: Mapping[str, str] | None = None) -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException, PythonException

    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        if isinstance(error, PythonException):
            if missing := next(filter(_MISSING.match, lines), None):
                raise ClusterError(
                    f"The executors' Python lacks this release of basket ({missing}); install it there, and "
                    "name that Python with PYSPARK_PYTHON before the session starts."
                ) from None
            raise
        if "JAVA_GATEWAY_EXITED" in lines[0]:
            raise ClusterError(
                "Spark's JVM did not start, and says why above; check the master, and Java (17 or later)."
            ) from None
        cause = next((line.removeprefix(": ") for line in lines if line.startswith(": ")), lines[0])
        raise ClusterError(
            f"Spark failed ({complaint(Exception(cause), '', config)}); its own messages are on stderr."
        ) from error
