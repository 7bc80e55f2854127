import shutil
import subprocess
from contextlib import closing

import pytest

from tests.distributed.jobs import Hosts, Jobs
from tests.distributed.pool import Pool


# A folder without __init__.py is no package to pytest, so that scope would keep every rank to the end of the
# run. Under AddressSanitizer they take over 10 GB.
@pytest.fixture(scope="module")
def on_ranks():
    """`on_ranks(n, function, *args)` is what the function returns on each rank of a job. Jobs are reused."""
    pools = {}

    def run(size, function, *args, **kwargs):
        pool = pools.pop(size, None) or Pool(size)
        try:
            outcomes = pool.outcomes(function, *args, **kwargs)
            if errors := [outcome for outcome in outcomes if isinstance(outcome, BaseException)]:
                raise min(errors, key=lambda error: isinstance(error, TimeoutError))
        except BaseException:
            pool.close()
            raise
        pools[size] = pool
        return outcomes

    yield run
    for pool in pools.values():
        pool.close()


@pytest.fixture
def jobs(tmp_path):
    with closing(Jobs(tmp_path)) as made:
        yield made


@pytest.fixture
def hosts():
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("needs the packages util-linux and iproute2")
    probe = ["unshare", "--net", "ip", "link", "add", "type", "veth"]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        pytest.skip("needs root, to make network namespaces")
    with closing(Hosts()) as made:
        yield made
