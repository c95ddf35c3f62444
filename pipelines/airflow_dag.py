"""The nightly job for Airflow 3.2 or later. basket has its own environment, so no dependencies clash."""

import subprocess
from datetime import datetime, timedelta

from airflow.sdk import dag, task
from airflow.sdk.exceptions import AirflowFailException

COMMAND = ["/opt/basket/bin/basket", "run", "/srv/basket/job.toml"]
FAILED_GATE = 3


@dag(schedule="30 3 * * *", start_date=datetime(2026, 1, 1), catchup=False, max_active_runs=1)
def basket_nightly() -> None:
    @task(retries=2, retry_delay=timedelta(minutes=20), execution_timeout=timedelta(hours=3))
    def rebuild() -> None:
        finished = subprocess.run(COMMAND)
        if finished.returncode == FAILED_GATE:
            raise AirflowFailException("A gate failed, which needs a person and not a retry; see the log.")
        finished.check_returncode()

    rebuild()


basket_nightly()
