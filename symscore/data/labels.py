"""Names and labels come from the user, and stay text wherever they are shown."""


def printable(text: str) -> str:
    """With escapes for whatever would start a line, steer a terminal or break an XML file."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
