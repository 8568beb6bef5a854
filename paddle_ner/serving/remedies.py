"""The HTTP interface's remedy for each error code, in terms of its query parameters."""

from paddle_ner.errors import ErrorCode, UserError

# The other codes concern the server's own configuration, which a client cannot change.
_REMEDIES = {
    ErrorCode.TEXT_COLUMN_REQUIRED: "Select the column with the parameter text_column.",
    ErrorCode.COLUMN_REQUIRED: "Select the column with the parameter {role}_column.",
    ErrorCode.SHEET_REQUIRED: "Select the sheet with the parameter sheet.",
    ErrorCode.DATE_ORDER_REQUIRED: "Select the order with the parameter date_order={orders}.",
}


def format_error_detail(error: UserError) -> str:
    """Return the message of `error` and its remedy, with lone surrogates escaped for the JSON response."""
    detail = str(error)
    if error.code in _REMEDIES:
        detail += " " + _REMEDIES[error.code].format_map(error.values)
    return detail.encode(errors="backslashreplace").decode()
