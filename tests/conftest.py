import os
from unittest import mock

import pytest

# Ray reads these when it is imported. The last keeps its node on the loopback address.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_DATA_DISABLE_PROGRESS_BARS"] = "1"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


@pytest.fixture(scope="session")
def local_ray():
    """A Ray instance of its own, which talks to nothing but itself."""
    import ray

    # Even with the dashboard and usage statistics off, Ray's API server asks the cloud
    # providers' metadata services where it is. So does a node that finds a TPU.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=256 << 20,
            include_dashboard=False,
        )
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    yield
    ray.shutdown()
