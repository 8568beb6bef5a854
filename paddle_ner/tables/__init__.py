"""Streaming readers and writers for tables of texts: plain lines, JSON, CSV, workbooks and Parquet."""
