"""From a metric's name in a config to its code."""

from dualsl.errors import UserError, unknown
from dualsl.import_paths import ImportPath
from dualsl.metrics import built_in
from dualsl.metrics.metric import Metric, load_metric

TAKEN = ("alpha", "diverged", "kl", "nll", "recognised", "weight_shift")


def find_metric(name: str) -> ImportPath:
    """A built-in one, or `module:name`."""
    if ":" in name:
        if (metric := load_metric(name)).name in TAKEN:
            raise UserError(f"{name}: '{metric.name}' has another meaning in metrics.csv.")
        return ImportPath(name)
    known = [key for key, metric in vars(built_in).items() if isinstance(metric, Metric)]
    if name not in known:
        raise UserError(f"{unknown('metric', name, known)} Name yours as module:name.")
    return ImportPath(f"{built_in.__name__}:{name}")
