import os
import tempfile

from hypothesis import HealthCheck, settings

# One scratch cache for the whole run, inherited by parallel workers and subprocesses.
if "SYMSCORE_CACHE" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="symscore-tests-")
    os.environ["SYMSCORE_CACHE"] = _cache.name

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
