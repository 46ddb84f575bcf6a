"""Nobody gets in by accident."""

import httpx
import pytest
import toys

import sentsift

PROBES = {"/healthz", "/readyz"}
WRONG_CREDENTIALS = [b"", b"Bearer", b"Bearer s3cre", b"Bearer s3cret2", b"Basic s3cret", b"Bearer \xe9"]


def test_with_a_key_every_route_that_gives_data_wants_it(keyed_server):
    toys.eventually(lambda: keyed_server.http.get("/readyz").is_success)
    with httpx.Client(base_url=keyed_server.url, trust_env=False) as stranger:
        paths = stranger.get("/openapi.json").json()["paths"]
        assert len(paths) > 10
        for path, operations in paths.items():
            for method, operation in operations.items():
                assert ("security" in operation) == (path not in PROBES)
                for credentials in WRONG_CREDENTIALS:
                    answer = stranger.request(
                        method, path.replace("{id}", "0"), headers={b"Authorization": credentials}
                    )
                    assert answer.status_code == (200 if path in PROBES else 401)
        assert stranger.get("/v1/bank").headers["www-authenticate"] == "Bearer"
    assert keyed_server.http.get("/v1/bank", headers={"Host": "bank.example"}).status_code == 200
    assert "s3cre" not in keyed_server.log.read_text()


def test_the_client_and_the_shell_take_the_key_from_the_environment(keyed_server, command, monkeypatch):
    with sentsift.Client(keyed_server.url) as client, pytest.raises(sentsift.ServiceError, match="SENTSIFT_API_KEY"):
        client.info()
    monkeypatch.setenv("SENTSIFT_API_KEY", "s3cret")
    assert "24,000 rows" in command("info", keyed_server.url).stdout
    assert "s3cre" not in keyed_server.log.read_text()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_with_no_key_other_sites_are_refused(server, headers, status):
    assert server.http.get("/v1/bank", headers=headers).status_code == status


def test_an_open_service_answers_to_addresses_and_listed_names_but_to_no_other_site(bank_path):
    cases = [
        ({"Host": "192.0.2.1:8000"}, 200),
        ({"Host": "Bank.example", "Origin": "https://bank.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "192.0.2.1:8000", "Origin": "http://192.0.2.2"}, 403),
    ]
    with toys.serving(bank_path, "--allow-remote", "--allow-host", "bank.example") as server:
        for headers, status in cases:
            assert server.http.get("/v1/bank", headers=headers).status_code == status, headers


@pytest.mark.parametrize(
    ("arguments", "key", "message"),
    [
        (["--host", "0.0.0.0"], "", "--allow-remote"),
        (["--host", ""], "", "host"),
        (["--api-key", ""], "", "not empty"),
        ([], " ", "not empty"),
        (["--host", "0.0.0.0"], "k", "no-bank is not a bank"),
    ],
)
def test_a_start_that_would_be_open_is_refused(refused_start, monkeypatch, arguments, key, message):
    monkeypatch.setenv("SENTSIFT_API_KEY", key)
    assert message in refused_start("no-bank", *arguments)
