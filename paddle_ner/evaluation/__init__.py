"""Evaluation of predicted spans against gold spans: scores, confidence intervals and error analysis."""
