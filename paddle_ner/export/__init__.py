"""Exporting a trained model for deployment. `run.export_model` is the entry point."""
