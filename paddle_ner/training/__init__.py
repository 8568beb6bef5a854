"""Training and distillation. `run.train_model` is the entry point."""
