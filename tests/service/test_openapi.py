"""schemathesis sends valid and invalid requests to every documented route of a real server."""

import os
import subprocess
import sys

import pytest

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
CONFIGURATION = """
[dictionaries]
items = {values = ["COF-1008", "rolls/buns", "beans", "ean-BAR-1068"]}
customers = {values = ["C10001", "C10050"]}

[parameters]
"query.item" = {dictionary = "items", probability = 0.7}
"query.customer" = {dictionary = "customers", probability = 0.7}
"path.recommender" = "similar"
"path.ids" = "similar"
"""


@pytest.mark.parametrize("keyed", [False, True])
def test_no_request_gets_a_server_error_or_a_reply_outside_the_schema(server, tmp_path, keyed):
    server.keyed.post("/_recommender", json={"id": "similar", "type": "Item"}).raise_for_status()
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/openapi.json",
        "--checks",
        CHECKS,
    ]
    command += ["--seed", "1", "--max-examples", os.environ.get("BASKET_FUZZ_EXAMPLES", "8")]
    command += [
        "--phases",
        os.environ.get("BASKET_FUZZ_PHASES", "examples,fuzzing"),
        "--generation-database",
        "none",
    ]
    command += ["--header", f"Authorization: {server.keyed.headers['authorization']}"] * keyed
    run = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"}
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "generated" in run.stdout
