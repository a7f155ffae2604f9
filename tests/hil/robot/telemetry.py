from hil.link.messages import SILENT, Flag
from sim.tasks.signals import SIGNALS


def telemetry(**values):
    """From a configured device. Signals are given by name, in their own units."""
    counts = tuple(round(values.pop(signal.name, 0) * signal.scale) for signal in SIGNALS)
    return SILENT._replace(**{"flags": Flag.CONFIGURED} | values, signals=counts)
