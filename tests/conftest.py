from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from service.app import create_app  # noqa: E402
from service.settings import Settings  # noqa: E402
from service.store.migrate import migrate  # noqa: E402
from tests.support.client import InProcess  # noqa: E402
from tests.support.needs import needs  # noqa: E402
from tests.support.postgres import Postgres, programs  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, print_blob=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of test names: gzip and zip files hold the time, and all workers must agree on the names."""
    return argname if isinstance(val, bytes) else None


@contextmanager
def in_process(database_url, **options):
    app = create_app(Settings(database_url=database_url, request_log=False, **options))
    database = app.extensions["bayesd"].catalog.database
    migrate(database)
    try:
        yield InProcess(app)
    finally:
        database.engine.dispose()


@pytest.fixture(scope="session")
def postgres():
    needs(programs(), "Postgres")
    with Postgres() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/bayesd.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, sqlite_url):
    """An empty database of each kind in turn."""
    return sqlite_url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def api(database_url):
    """The service on an empty database of each kind in turn."""
    with in_process(database_url) as client:
        yield client


@pytest.fixture
def sqlite_api(sqlite_url):
    """The service on an empty database, for a test to which its kind makes no difference."""
    with in_process(sqlite_url) as client:
        yield client


@pytest.fixture(scope="session")
def shared_api(tmp_path_factory):
    """One service for all the tests that do not depend on what is stored, or on the database."""
    with in_process(f"sqlite:///{tmp_path_factory.mktemp('shared')}/bayesd.db") as client:
        yield client
