"""Reading the values of options."""

import argparse


def _needs(what: str, text: str) -> argparse.ArgumentTypeError:
    return argparse.ArgumentTypeError(f"needs {what}, got {text!r}")


def share(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise _needs("a number such as 0.95", text) from None


def numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise _needs("numbers such as 1.5,2", text) from None


def rows(text: str) -> list[int]:
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise _needs("row numbers such as 7,22", text)
    return [int(part) for part in text.split(",")]


def assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise _needs("NAME=VALUE", text)
    return name.strip(), value.strip()


def character(text: str) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1:
        raise _needs("one character, or tab or space", text)
    return character


def mark(text: str) -> str:
    mark = {".": "point", ",": "comma"}.get(text, text)
    if mark not in ("point", "comma"):
        raise _needs("point or comma", text)
    return mark
