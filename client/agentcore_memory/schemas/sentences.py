"""Where sentences end."""

import itertools
import re

_QUOTED = r'"[^"]{1,2000}+"|“[^“”]{1,2000}+”|`[^`\n]{1,200}+`'
_ENCLOSED = re.compile(rf"\([^()\n]{{0,200}}+\)|{_QUOTED}")
_END = re.compile(
    r"(?i)[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\b[dm]r\.)[\"'”]?[ \t]++(?!\n)|\n\s*+|[。！？।]++[ \t]*+(?!\n)"
)


def masked(text: str, *, brackets: bool = True) -> str:
    """With what is in quotes or brackets blotted out, at the same length. A quoted sentence keeps its stop."""

    def blot(found: re.Match[str]) -> str:
        kept = 2 if found[0][-2] in ".!?" and found[0][-1] in '"”' else 1
        return found[0][0] + "\0" * (len(found[0]) - 1 - kept) + found[0][-kept:]

    return re.sub(_ENCLOSED if brackets else _QUOTED, blot, text)


def sentences(text: str) -> list[str]:
    """Each with the space after it, so that together they are the text."""
    ends = [0, *(end.end() for end in _END.finditer(masked(text))), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(ends) if start < end]
