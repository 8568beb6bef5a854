"""Reproduction of the papers' tables: run definitions, saved evidence and the comparison page."""
