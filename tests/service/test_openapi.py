import os
import re
import subprocess
import sys
from pathlib import Path

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
CHECKS = ["not_a_server_error", "status_code_conformance", "content_type_conformance", "response_schema_conformance"]
PUBLISHED_SCHEMAS = """
    BankInfo BankStamp Beside Choice ErrorAnswer Example ExamplesAnswer Export ExportsAnswer Figure Finder Health
    Histogram Ids LabelSamples Map Neighbour PartAnswer Picked Point Problem Progress ReadExample Relevance Report
    Request Row Sample SelectAnswer Sentence SentenceAnswer SentencesAnswer ServiceInfo SourceInfo Subject Summary
    Tuning
"""


def test_the_description_has_the_routes_and_explains_the_fields(http):
    assert "swagger" in http.get("/docs").text
    description = http.get("/openapi.json").json()
    assert {"/v1/select", "/v1/exports", "/v1/sentences/{id}", "/readyz"} < set(description["paths"])
    assert description["components"]["schemas"]["Request"]["properties"]["size"]["description"]


def test_schemas_keep_the_names_that_generated_clients_use(http):
    answer = http.get("/openapi.json")
    schemas = set(answer.json()["components"]["schemas"])
    assert set(PUBLISHED_SCHEMAS.split()) <= schemas
    assert set(re.findall(r"#/components/schemas/([\w-]+)", answer.text)) <= schemas


def test_schemathesis_finds_no_failure_and_no_answer_outside_the_schema(keyed_server, tmp_path):
    command = [SCHEMATHESIS, "run", f"{keyed_server.url}/openapi.json", "--checks", ",".join(CHECKS)]
    command += ["-H", "Authorization: Bearer s3cret", "--seed", "0", "-n", "10", "--phases", "examples,fuzzing"]
    environment = os.environ | {"NO_PROXY": "*"}
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, done.stdout
    assert "POST /v1/select 200" in keyed_server.log.read_text()
