import os
import socket

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

# LightGBM asks for every core whatever OMP_NUM_THREADS says, and its threads then spin beside other tests.
os.environ["OMP_THREAD_LIMIT"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """One thread, an empty data cache, and a closed loopback port in place of OpenML."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        closed.bind(("127.0.0.1", 0))
        patch.setenv("BENCH_OPENML_SERVER", f"http://127.0.0.1:{closed.getsockname()[1]}/api/v1/xml")
        patch.setenv("BENCH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        patch.delenv("BENCH_DATA_DIR", raising=False)
        yield
