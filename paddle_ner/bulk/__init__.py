"""Tagging whole files: streamed, resumable, and on a cluster."""
