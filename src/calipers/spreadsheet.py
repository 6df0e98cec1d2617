"""Keep users' text as text in the CSV files that calipers writes."""

_SPECIAL = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(cell: str) -> str:
    """A spreadsheet would run a name such as =1+1; an apostrophe in front makes it text."""
    return f"'{cell}" if cell.startswith(_SPECIAL) else cell


def from_text(cell: str) -> str:
    return cell.removeprefix("'")
