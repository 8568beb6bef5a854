"""Spans, tag schemes, vocabulary and windows. Pure functions."""
