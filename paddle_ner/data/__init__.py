"""Readers, writers and checks for labelled data, and the named datasets."""
