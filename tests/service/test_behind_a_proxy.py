"""What proxies, caches and monitors ask of a service."""

import re
from urllib.parse import urljoin

import pytest
import toys

PREFIX = "http://proxy.test/tools/sentsift/"
"""Where a proxy might show the service. It strips this from each URL, and nothing is sent to that host."""


def through_proxy(http, url):
    assert url.startswith(PREFIX), "the proxy would not pass this on"
    return http.get(url.removeprefix(PREFIX))


@pytest.fixture(scope="module")
def download(server):
    job = server.http.post("/v1/exports", json={"examples": toys.examples("cook"), "size": 10}).json()
    assert server.ended(job)["state"] == "done"
    yield f"/v1/exports/{job['id']}/download"
    server.http.delete(f"/v1/exports/{job['id']}")


@pytest.mark.parametrize("page", ["docs", "redoc"])
def test_the_docs_find_the_description_and_the_routes_under_a_prefix(http, page):
    link = re.search(r"""['"]([^'"]*openapi\.json)""", through_proxy(http, PREFIX + page).text)[1]
    description_url = urljoin(PREFIX + page, link)
    (server,) = through_proxy(http, description_url).json()["servers"]
    assert through_proxy(http, urljoin(description_url, server["url"]).rstrip("/") + "/v1/bank").is_success


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/docs", "/v1/bank", "/v1/sentences/3", "/static/none.js"])
def test_head_gives_the_headers_of_get(http, path):
    got = http.get(path)
    head = http.head(path)
    assert (head.status_code, head.content) == (got.status_code, b"")
    for name in "content-type", "content-length", "etag":
        assert head.headers.get(name) == got.headers.get(name)


@pytest.mark.parametrize("spelling", ["W/{}", '"other", {}', 'W/"other" , W/{}', "*"])
def test_a_cached_copy_is_known_by_a_weak_tag_or_among_others(http, download, spelling):
    for path in "/", download, download.replace("download", "manifest"):
        etag = http.get(path).headers["etag"]
        answer = http.get(path, headers={"If-None-Match": spelling.format(etag)})
        assert (answer.status_code, answer.headers["etag"], answer.content) == (304, etag, b"")
        assert http.get(path, headers={"If-None-Match": 'W/"other"'}).status_code == 200


def test_a_weak_tag_resumes_no_download(http, download):
    """The bytes that the caller has may be those that a proxy compressed. RFC 9110 asks for the whole file."""
    whole = http.get(download)
    again = http.get(download, headers={"Range": "bytes=100-", "If-Range": "W/" + whole.headers["etag"]})
    assert (again.status_code, again.content) == (200, whole.content)
