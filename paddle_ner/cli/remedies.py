"""The command line's remedy for each error code. Only the `cli` package names flags."""

from collections.abc import Mapping

from paddle_ner.errors import ErrorCode

_OFFSET_UNITS = "codepoints|utf16|graphemes"
_DROP_SPANS = "`convert --drop-bad-spans`"

_REMEDIES = {
    ErrorCode.TEXT_COLUMN_REQUIRED: "Select the column with {text_column}.",
    ErrorCode.COLUMN_REQUIRED: "Select the column with --{role}-column.",
    ErrorCode.SHEET_REQUIRED: "Select the sheet with --sheet.",
    ErrorCode.DATE_ORDER_REQUIRED: "Select the order with --date-order {orders}.",
    ErrorCode.STORE_COLUMN_MISSING: "Select one with --store-column.",
    ErrorCode.DATA_FORMAT_REQUIRED: "Select another format with {data_format}.",
    ErrorCode.OFFSET_UNIT_REQUIRED: "Select the unit with {offsets}.",
    ErrorCode.SPANS_OUT_OF_RANGE: f"Select the unit with {{offsets}}. {_DROP_SPANS} omits these spans.",
    ErrorCode.SPANS_INVALID: f"{_DROP_SPANS} omits these spans.",
    ErrorCode.SPANS_OVERLAP: f"{_DROP_SPANS} keeps the longer span.",
    ErrorCode.DEV_TYPES_MISMATCH: "In `train`, -o data.dev=null holds out a tenth of the training texts.",
    ErrorCode.DATA_UNREACHABLE: "Or pass -o data.train=FILE -o data.dev=FILE -o data.test=FILE.",
    ErrorCode.ENCODER_UNREACHABLE: (
        "Or pass -o model.encoder=google-bert/bert-base-chinese, or the path of an encoder's directory."
    ),
    ErrorCode.OUTPUT_CONFLICT: "Choose another path with {output}.",
    ErrorCode.OUTPUT_EXISTS: "Pass --overwrite to replace it, or choose another path with {output}.",
    ErrorCode.OUTPUT_LOCKED: "Wait for it to finish, or choose another path with {output}.",
    ErrorCode.RUN_UNFINISHED: (
        "Pass --resume to continue it or --overwrite to replace it, or choose another path with {output}."
    ),
    ErrorCode.RUN_INTERRUPTED: "Run the same command with --resume to continue.",
    ErrorCode.RUN_NOT_RESUMABLE: "To start again, pass --overwrite instead of --resume.",
    ErrorCode.TEACHER_MISSING: "To train a teacher, run: paddle-ner train -c food",
    ErrorCode.EXPORT_DEV_REQUIRED: "Pass --dev DATA to validate the export on labelled data.",
    ErrorCode.EXPORT_FORMAT_INVALID: "With --int8, omit --format or pass --format onnx.",
    ErrorCode.ADDRESS_UNAVAILABLE: "Change --host or --port.",
}
_FLAGS = {
    "text_column": "--text-column",
    "data_format": "--format",
    "offsets": f"--offsets {_OFFSET_UNITS}",
    "output": "--out",
}
_CONFIG_OVERRIDES = {
    "text_column": "-o distill.text_column=NAME",
    "data_format": "-o data.format=FORMAT",
    "offsets": f"-o data.offsets={_OFFSET_UNITS}",
    "output": "-o output_dir=DIR",
}
_COMMAND_FLAGS = {
    "train": _CONFIG_OVERRIDES,
    "distill": _CONFIG_OVERRIDES,
    "eval": {"output": "--html"},
    "export": {"data_format": "--dev-format"},
    "reproduce": {"output": "--runs or --docs"},
}
_COMMAND_REMEDIES = {
    "distill": {ErrorCode.SHEET_REQUIRED: "Save that sheet as a separate file."},
    "reproduce": {
        ErrorCode.RUN_INTERRUPTED: "Run the same command to continue.",
        ErrorCode.RUN_NOT_RESUMABLE: "To start again, choose another directory with --runs.",
    },
}


def append_remedy(
    message: str, code: ErrorCode | None, command: str, values: Mapping[str, object] | None = None
) -> str:
    """Return `message`, followed by the remedy for `code` in terms of the flags of `command`."""
    if code is None:
        return message
    template = _COMMAND_REMEDIES.get(command, {}).get(code, _REMEDIES[code])
    return f"{message} {template.format_map({**_FLAGS, **_COMMAND_FLAGS.get(command, {}), **(values or {})})}"
