import toys

TASK = toys.examples("cook", "sail")
UNLABELLED_TASK = [example["text"] for example in TASK]


def test_a_live_service_is_healthy(http):
    assert http.get("/healthz").json() == {"status": "ok"}


def test_the_listed_modes_are_those_that_a_request_may_give(http):
    service = http.get("/v1/service").json()
    mode_field = http.get("/openapi.json").json()["components"]["schemas"]["Request"]["properties"]["mode"]
    assert [mode["name"] for mode in service["modes"]] == mode_field["enum"]
    assert service["default_mode"] == mode_field["default"]


def test_each_mode_accepts_what_its_description_says(http):
    """The dashboard relies on these flags to send no request that would be refused."""

    def is_accepted(**body):
        return http.post("/v1/select", json={"size": 4, **body}).is_success

    for mode in http.get("/v1/service").json()["modes"]:
        assert is_accepted(examples=TASK, mode=mode["name"], shares="equal") == mode["has_label_shares"]
        assert is_accepted(examples=UNLABELLED_TASK, mode=mode["name"]) != mode["needs_labels"]
