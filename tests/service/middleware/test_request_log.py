import toys
from prometheus_client.parser import text_string_to_metric_families


def refused_selections(server):
    """How many the metrics have counted so far."""
    labels = {"method": "POST", "route": "/v1/select", "status": "422"}
    for family in text_string_to_metric_families(server.http.get("/metrics").text):
        for sample in family.samples:
            if sample.name == "sentsift_requests_total" and sample.labels == labels:
                return sample.value
    return 0


def test_the_log_and_the_metrics_name_requests_and_hold_no_text(server):
    refused_before = refused_selections(server)
    secret = "hushhush"
    body = {"examples": [{"text": secret, "label": secret}], "size": 1, secret: secret}
    answers = [
        server.http.post(f"/v1/select?{secret}", json=body, headers={"X-Request-ID": "mine-1"}),
        server.http.get(f"/v1/exports/{secret}", headers={"X-Request-ID": f"{secret} and more"}),
        server.http.get(f"/{secret}"),
    ]
    toys.eventually(lambda: all(answer.headers["x-request-id"] in server.log.read_text() for answer in answers))

    log = server.log.read_text()
    assert "request=mine-1 POST /v1/select 422" in log
    assert "GET /v1/exports/{id} 404" in log
    assert secret not in log

    metrics = server.http.get("/metrics").text
    assert "sentsift_bank_rows 24000" in metrics
    assert secret not in metrics
    assert refused_selections(server) == refused_before + 1
