"""Training, evaluating, running and fine-tuning policies."""

from typing import TYPE_CHECKING

from sim.lazy import lazy_names

if TYPE_CHECKING:
    from hil.learn.evaluation import evaluate as evaluate
    from hil.learn.finetuning import finetune as finetune
    from hil.learn.running import run as run
    from hil.learn.training import train as train
    from hil.sysid.identification import identify as identify
else:
    __getattr__, __all__ = lazy_names(
        evaluate="hil.learn.evaluation",
        finetune="hil.learn.finetuning",
        identify="hil.sysid.identification",
        run="hil.learn.running",
        train="hil.learn.training",
    )
