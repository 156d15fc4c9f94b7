import pytest

from tests.system.driver import Server, chromium, new_browser


@pytest.fixture(scope="package")
def engine():
    with chromium() as engine:
        yield engine


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, HOME=str(folder), TMPDIR=str(folder)) as server:
        yield server
        assert server.addresses() == {"127.0.0.1"}
    assert not [path for path in folder.rglob("*") if is_pilot_data(path)]


def is_pilot_data(path):
    return path.is_file() and b"g0100" in path.read_bytes()  # a planted gene


@pytest.fixture
def browser(engine, server):
    """Fails the test if its pages ask for anything but the app."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with new_browser(engine) as browser:
        browser.route(lambda url: not url.startswith(f"{server.url}/"), refuse)
        yield browser
    assert not outside
