"""The `paddle-ner` command. Each command's module defers its slow imports to `run_command`."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial

from paddle_ner.cli import (
    check,
    cluster,
    convert,
    distill,
    evaluate,
    export,
    predict,
    report,
    reproduce,
    serve,
    train,
)
from paddle_ner.cli.remedies import append_remedy
from paddle_ner.console import configure_logging
from paddle_ner.errors import UserError
from paddle_ner.process import exit_on_termination

COMMANDS = {
    "train": train,
    "distill": distill,
    "eval": evaluate,
    "predict": predict,
    "report": report,
    "cluster": cluster,
    "export": export,
    "serve": serve,
    "check": check,
    "convert": convert,
    "reproduce": reproduce,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="paddle-ner", description="Chinese named-entity recognition.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    options = parser.parse_args(arguments)
    configure_logging(partial(append_remedy, command=options.command))
    try:
        with exit_on_termination():
            COMMANDS[options.command].run_command(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except UserError as error:
        parser.exit(2, f"error: {append_remedy(str(error), error.code, options.command, error.values)}\n")
    except OSError as error:
        parser.exit(2, f"error: {error}\n")
    except KeyboardInterrupt:
        sys.exit(130)


def run_tool(command: str) -> None:
    """Run `paddle-ner COMMAND` with this process's arguments, for `python tools/COMMAND.py`."""
    main([command, *sys.argv[1:]])
