"""The same as `paddle-ner reproduce`."""

from paddle_ner.cli import run_tool

if __name__ == "__main__":
    run_tool("reproduce")
