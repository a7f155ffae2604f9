"""Episodes: the batch stepper, its back ends, and the Gymnasium adapters."""
