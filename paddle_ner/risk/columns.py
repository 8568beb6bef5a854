"""The metadata columns of a table of reviews: store, product, platform and date."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.risk.dates import DateParser
from paddle_ner.tables.columns import NameGroups, format_names, match_columns
from paddle_ner.tables.table import Row, Table, is_missing

NO_COLUMN = "none"
DEFAULT_COLUMN_NAMES: dict[str, NameGroups] = {
    "store": [
        [
            "店铺名称",
            "店铺名",
            "商家名称",
            "商户名称",
            "门店名称",
            "卖家名称",
            "店鋪名稱",
            "storename",
            "shopname",
            "sellername",
            "merchantname",
        ],
        [
            "店铺",
            "店名",
            "商家",
            "商户",
            "门店",
            "商店",
            "网店",
            "卖家",
            "店家",
            "所属店铺",
            "店鋪",
            "store",
            "shop",
            "seller",
            "merchant",
        ],
        [
            "供应商",
            "店铺id",
            "店铺编号",
            "商家id",
            "门店编号",
            "storeid",
            "shopid",
            "sellerid",
            "vendor",
            "supplier",
        ],
    ],
    "product": [
        ["水果", "水果名称", "fruit"],
        [
            "商品名称",
            "商品名",
            "产品名称",
            "商品标题",
            "宝贝标题",
            "商品名稱",
            "productname",
            "producttitle",
            "itemname",
        ],
        ["商品", "产品", "品名", "product", "item"],
    ],
    "platform": [["平台", "平台名称", "电商平台", "来源平台", "platform"]],
    "date": [
        [
            "评论时间",
            "评论日期",
            "评价时间",
            "评价日期",
            "发布时间",
            "发表时间",
            "投诉时间",
            "投诉日期",
            "評論時間",
            "reviewdate",
            "reviewtime",
            "commenttime",
        ],
        ["日期", "date"],
        [
            "时间",
            "時間",
            "创建时间",
            "time",
            "datetime",
            "timestamp",
            "createdat",
            "createtime",
            "creationtime",
        ],
        ["下单时间", "购买时间", "购买日期", "订单时间", "orderdate"],
    ],
}
_PLACEHOLDERS = {
    "",
    "-",
    "--",
    "—",
    "/",
    "\\",
    "?",
    "无",
    "未知",
    "暂无",
    "空",
    "n/a",
    "#n/a",
    "na",
    "nan",
    "null",
    "none",
}


@dataclass
class InvalidDates:
    """The non-empty date cells that cannot be parsed or are out of range."""

    count: int = 0
    first_example: str = ""


class ReviewColumns:
    """`requested_columns` maps roles to column names. Any other role is detected by its default names."""

    def __init__(
        self, table: Table, requested_columns: Mapping[str, str | None], date_order: str | None = None
    ) -> None:
        other_columns = [name for name in table.get_all_columns() if name != table.text_column]
        selected = {
            role: _select_column(other_columns, role, requested_columns.get(role), table.source.name)
            for role in DEFAULT_COLUMN_NAMES
        }
        self.names = {role: name for role, name in selected.items() if name is not None}
        self.invalid_dates = InvalidDates()
        self._date_parser = DateParser(
            lambda: ((number, cells.get(self.names["date"])) for number, cells in table.records()),
            date_order,
            table.source.name,
        )

    def get_text(self, row: Row, role: str) -> str:
        """Return the cell for `role`, or "" if there is no such column or the cell is a placeholder."""
        cell = row.cells.get(self.names[role]) if role in self.names else None
        return "" if cell is None else _clean_cell(cell if type(cell) is str else _convert_to_text(cell))

    def parse_date(self, row: Row) -> date | None:
        """Return the date of `row`. Record an invalid one in `invalid_dates`."""
        if "date" not in self.names:
            return None
        day = self._date_parser(cell := row.cells.get(self.names["date"]))
        if day is None and self.get_text(row, "date"):
            self.invalid_dates.count += 1
            self.invalid_dates.first_example = (
                self.invalid_dates.first_example or f"{row.number}: {str(cell)[:40]!r}"
            )
        return day


def _convert_to_text(cell: Any) -> str:
    return "" if is_missing(cell) else str(cell)


@lru_cache(maxsize=1 << 14)
def _clean_cell(cell: str) -> str:
    text = cell.strip().strip("\u200b\ufeff")
    return "" if text.casefold() in _PLACEHOLDERS else text


def _select_column(
    columns: list[str], role: str, requested_column: str | None, source_name: str
) -> str | None:
    if requested_column == NO_COLUMN and requested_column not in columns:
        return None
    matches = match_columns(columns, requested_column, DEFAULT_COLUMN_NAMES[role])
    if len(matches) > 1 or (requested_column is not None and not matches):
        cause = f"the {role} column is ambiguous" if matches else f"no column is named {requested_column!r}"
        raise UserError(
            f"{source_name}: {cause}. The candidates are {format_names(matches or columns)}.",
            ErrorCode.COLUMN_REQUIRED,
            role=role,
        )
    return matches[0] if matches else None
