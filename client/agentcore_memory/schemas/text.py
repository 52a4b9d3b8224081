"""When two pieces of text are the same, and how text is named and shortened."""

import hashlib
import re
import unicodedata

import msgspec

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
"""What shows nothing, though Unicode does not count it as a format character."""
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def without_half_characters(json: bytes) -> bytes:
    """A client that cuts text in the middle of an emoji leaves an escape that strict JSON readers refuse."""
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], json)


def tidy(text: str) -> str:
    """One line, single-spaced."""
    return " ".join(_CONTROL.sub(" ", text).split())


def fold(text: str) -> str:
    """The form in which text is compared."""
    return tidy(unicodedata.normalize("NFKC", text)).replace("’", "'").casefold()


def without_invisible(text: str) -> str:
    """Such as a zero-width space, with which one name could pass for another."""
    return "".join(c for c in _BLANK.sub("", text) if unicodedata.category(c) != "Cf")


def slug(text: str) -> str:
    """A name without its spelling: `Checkout API`, `checkout_api` and `checkout-api` are one."""
    return re.sub(r"[\s_-]+", "-", fold(text)).strip("-")


def clip(text: str, size: int) -> str:
    """At most `size` bytes of UTF-8, with an ellipsis where text was cut."""
    data = text.encode()
    return text if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def digest(*parts: object) -> str:
    """A stable 128-bit name for JSON-like values. The ledger's keys depend on it."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")) and not word.endswith("aches"):
        return word[:-2]
    return word[:-1] if word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us", "is")) else word


def squash(phrase: str) -> str:
    """The spelling under which a phrase is looked up."""
    return singular(re.sub(r"(?<=.)[\s_-]+(?=.)", "", phrase.lower()))
