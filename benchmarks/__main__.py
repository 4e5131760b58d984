"""Every table on the performance page: `python -m benchmarks`. Each part runs by itself too."""

import subprocess
import sys

# A process each, so that JAX's threads and memory do not weigh on the next part.
for part in ("kernels", "fits", "startup", "features", "scale", "statistics_of_fits", "adaptive"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
