"""Words that may be a pasted text's, though nothing marks where it begins or ends. What they teach waits for review."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple, Self, TypeAlias

from agentcore_memory.schemas.sentences import masked, sentences
from processor.language.clauses import LONGEST_SENTENCE
from processor.language.words import words

Doubted: TypeAlias = frozenset[int]
"""Hashes of neighbouring words. So it holds no secret, and still matches a quote once that is redacted."""

_SOURCE = (
    r"(?:e-?mail|mail|message|msg|text|sms|dm|voicemail|letter|note|notice|memo|card|sign|label|leaflet|flyer|handout"
    r"|brochure|manual|guide|handbook|policy|terms|contract|lease|clause|licen[sc]e|readme|docs?|document"
    r"|documentation|wiki|pdf|page|site|website|blog|post|article|newsletter|review|comment|feedback|answer|reply"
    r"|thread|forum|chat|ticket|report|postmortem|transcript|transcription|minutes|notes|slide|caption|bio|profile|ad"
    r"|advert|listing|recipe|book|novel|podcast|video|tweet|banner|pop-?up|screenshot|excerpt|snippet|paragraph|passage"
    r"|quote|invoice|receipt|instructions|rules|envelope|packaging|announcement|changelog|tutorial|template|prompt)"
)
_SAYS = (
    r"(?<!\bi )(?<!\bwe )(?<!\byou )(?<!'ve )\b(?:says?|said|saying|reads|wrote|writes|states|posted|replied|texted"
    r"|e-?mailed|messaged|dm'?e?d|told|tells|sent|forwarded|shared|commented)\b"
)
_THIS_ITSELF = r"this\b(?! (?!(?:from|in|on|off|at|to|today|yesterday|earlier|just|is|and|can|what|over)\b)\w)"
_ANNOUNCES = re.compile(
    r"\b(?:this|these|following|here(?:'s| is| are) (?:an?|the|their|his|her|what|\w+'s))"
    rf" (?:[\w.'-]+ ){{0,3}}?{_SOURCE}s?\b(?! (?:should|must|needs?|has|uses)\b)"
    r"|\b(?:got|received|found|saw|spotted|copied|pasted|pasting|sent|put|left|wrote|posted|forwarded|shared)"
    rf"(?: me| us)? {_THIS_ITSELF}|{_SAYS}(?: me| us)?(?: (?:the following|this))?\W*+$"
    rf"|\b(?:as follows|word for word|verbatim|i quote)\b|\b{_SOURCE} (?:goes|follows)\W*+$"
    r"|\bbelow (?:is|are)\b|\b(?:is|are|pasted|see) below\b"
    r"|^\W*+(?:fwd?|forwarded|pasted|copied|summari[sz]e|translate|proofread|tl;?dr)\b"
    rf"|{_SAYS} (?:me |us )?(?:the|their|his|her|an?) (?:\S+ ){{0,2}}{_SOURCE}s?\b[^.]*+$"
)
_TITLE = re.compile(rf"\b{_SOURCE}s?\b|{_SAYS}|^\W*+[a-z]{{2,8}}-\d+\b|\b(?:log|output|tail|sheet|story|issue)\b")
_THIS_TEXT = re.compile(rf"\bthis (?:\S+ )?{_SOURCE}\b")
_ABOUT_A_TEXT = re.compile(rf"\b(?:{_SOURCE}s?|{_SAYS}|respon[ds]e?|summary|mean|means|tone|sender|author)\b")
_OF_A_DOCUMENT = re.compile(
    r"^\W*+(?:(?:from|subject|reporter|author|description|attendees): |dear (?!assistant)\w+"
    r"|(?:hi|hello|hey) (?:all|team|everyone|folks)\b|[★☆]{5}|welcome (?:back|to)\b)"
)
_POINTS_BACK = re.compile(
    rf"^\W*?(?:\^|\bfrom (?:an?|the|my|their) (?:\S+ ){{0,3}}?{_SOURCE}\b)|\b(?:the|text|message) above\b"
    rf"|\b(?:that|this)(?:'?s| is| was| came) (?:(?:what|all) .{{0,40}}?(?:{_SAYS}|prints)|from (?!me\b)|taped|printed"
    rf"|(?:(?:on|in|off) )?(?:the|an?|my|their) (?:\S+ ){{0,3}}?{_SOURCE}\b)"
    rf"|\b(?:got|received|sent|wrote|posted|found|saw|forwarded)(?: me| us)? {_THIS_ITSELF}"
    r"|\b(?:spam|scam|phishing|legit|genuine)\b.{0,30}(?:\?|\bright)\W*+$"
)
_ASKS = re.compile(
    r"\?\W*+$|^\W*+(?:(?:ok|so|now|and|please|pls),? )*+(?:what'?s?|how|why|who|where|is|are|does|should|can|could|any"
    r"|help|summari[sz]e|translate|explain|draft|write|reply|convert|give me|tell me|tl;?dr|thoughts"
    r"|would|am|turn|format|tag|need|fact-check)\b"
)
_LASTS = re.compile(r"\b(?:always|never|from now on|going forward|in future|whenever|every time|i prefer|remember)\b")
_RETURNS = re.compile(
    r"^\W*+(?:anyways?|btw|by the way|separately|unrelated|on another note|personally|as for me|oh,? and|ok(?:ay)?,? so"
    r"|so,? yeah|ugh|lol|ignore (?:that|it|them)|(?:he|she|they)(?:'s|'re| is| are) (?:right|wrong)|i (?:dis)?agree"
    r"|that(?:'?s| was) (?:the|them|their))\b|\b(?:my (?:own )?(?:rule|takeaway)|(?:rule|this is|that'?s) from me"
    r"|(?:rule|note|one thing) for you|and you,|by the way\W*+$)"
)
_SHORT_LINE = 100


def hearsay(text: str) -> Doubted:
    """Of a message as it was typed."""
    return frozenset(pair for sentence in _doubted(text) for pair in _pairs(sentence))


def is_hearsay(quote: str, doubted: Doubted) -> bool:
    pairs = _pairs(quote) if doubted else []
    return 2 * sum(pair in doubted for pair in pairs) > len(pairs)


def _pairs(text: str) -> list[int]:
    return list(map(hash, itertools.pairwise(words(text))))


class _Cues(NamedTuple):
    announces: bool
    """That someone's text comes next."""
    holds_it: bool
    """It announces a text, and goes on into an order."""
    points_back: bool
    titles: bool
    asks: bool
    returns: bool
    """The user speaks for themselves again."""
    delimited: bool
    """It holds a quotation, whose end is plain to see."""

    @classmethod
    def of(cls, sentence: str, *, first: bool, last: bool, in_last_paragraph: bool) -> Self:
        shape = (
            masked(sentence[-LONGEST_SENTENCE:], brackets=False).replace("\0", "_").replace("’", "'").lower().strip()
        )
        cue = _LASTS.split(shape)[0]  # an order may be about an email, and that announces nothing
        orders, delimited = cue != shape, "__" in shape or shape.startswith((">", "```"))
        back = _POINTS_BACK.search(cue) or (in_last_paragraph and _ABOUT_A_TEXT.search(cue))
        heads = len(cue) < _SHORT_LINE and (":" in cue or _is_a_heading(sentence, cue, first=first))
        return cls(
            announces=not (last or delimited) and bool(_OF_A_DOCUMENT.match(cue) or _ANNOUNCES.search(cue)),
            holds_it=orders and bool(_ANNOUNCES.search(cue)),
            points_back=bool(back and not orders and (last or not _THIS_TEXT.search(cue))),
            titles=bool(heads and not delimited and _TITLE.search(cue)),
            asks=not orders and bool(_ASKS.search(shape)),
            returns=bool(_RETURNS.search(shape)),
            delimited=delimited,
        )


def _doubted(text: str) -> Iterator[str]:
    """What follows an announcement, what a remark points back at, and what stands between a title and a question."""
    said = list(filter(str.strip, sentences(text)))
    last_break = max((n for n, sentence in enumerate(said[:-1]) if sentence.count("\n") > 1), default=len(said))
    since: list[str] = []  # since the user last surely spoke
    announced = titled = begun = False
    for n, sentence in enumerate(said):
        cues = _Cues.of(sentence, first=not since, last=n == len(said) - 1, in_last_paragraph=n > last_break)
        amid = n <= last_break < len(said)
        if cues.points_back or (titled and cues.asks):
            yield from since
            since, announced, titled = [], False, False
        elif cues.returns or (announced and (cues.delimited or (begun and cues.asks and not amid))):
            since, announced, titled = [], False, False
        elif announced or (titled and amid):
            begun = True
            yield sentence
        else:
            since.append(sentence)
            titled |= cues.titles
        if cues.holds_it:
            yield sentence
        if cues.announces and not announced:
            announced, begun = True, False


def _is_a_heading(sentence: str, cue: str, *, first: bool) -> bool:
    """A line with no stop, or an opening that is neither about the user nor asks for something."""
    opens = first and not (re.match(r"(?:i|we|our)\b", cue) or re.search(r"\b(?:fix|update|add|make|write)\b", cue))
    return opens or bool(re.search(r"[^.!?\s]\s*\n$", sentence[-_SHORT_LINE:]))
