"""Prose that is not the user speaking for themselves: reported speech, make-believe and what is off the record."""

import re
from enum import IntEnum

from agentcore_memory.schemas.sentences import masked, sentences


class _Reach(IntEnum):
    """How far an aside runs, unless the user comes back from it."""

    NONE = 0
    PARAGRAPH = 1
    MESSAGE = 2
    SESSION = 3


_ALL_QUOTED = re.compile(r'["“][^"“”]*+(?:(?<=\s)["“][^"“”]*+["”][^"“”]*+)*+["”]')
_OPENER = (
    r"(?:^\W{0,4}|[,;:(–—] ?|- |\b(?:but|and) )(?:(?:ok|okay|so|now|please|pls|just|also|hey|and|but|btw),? ){0,3}"
)
_THIS = (
    r"(?:any of )?(?:(?:this|that)(?: (?:next |last )?(?:one|bit|part|message|conversation|chat|session))?|it"
    r"|the following|the next \w+(?: i say)?|what follows|what i(?:'m| am) about to \w+|what i just \w+(?: you)?"
    r"|anything (?:i say|from|in this)(?: \w+){0,4}?)"
)
_AND_NO_MORE = r"(?=\W*+$| ?[,:;)–—-]| (?:but|please|pls|though)\b)"
_MEMORY = r"(?:your (?:long.term )?(?:memor\w+|notes|records)|(?:long.term )?memory(?! [a-z]))"
_DO_NOT = (
    r"(?:don'?t|do not|never|no need to|you don'?t (?:need|have) to|i don'?t want you to"
    r"|i'd (?:rather|prefer) (?:that )?you (?:didn'?t|not))"
)
_OFF_THE_RECORD = re.compile(
    r"\boff[ -]the[ -]record\b|\bnot (?:for (?:the record|saving|(?:your )?memory|your notes)"
    r"|(?:something )?to (?:be )?remember(?:ed)?(?=[:,.]))\b"
    rf"|\b(?:keep|leave) {_THIS} (?:out of {_MEMORY}|between (?:us|you and me)|to yourself|private{_AND_NO_MORE})"
    r"|\bstays between (?:us|you and me)\b"
    rf"|\bwithout (?:saving|storing|adding) {_THIS} (?:to|in) {_MEMORY}|\bforget (?:this|it) (?:after|once|when) "
    r"|\bforget i (?:ever |just )?(?:mentioned|said) it\b"
    r"|^(?:pause memory|turn (?:memory off|off memory))(?=[.,:]| for th)"
    rf"|{_OPENER}(?:between (?:you and me|us)\b|(?:in confidence|confidentially|otr|incognito)[,:]"
    rf"|(?:this|that) (?:shouldn'?t|should not|must not) be (?:saved|stored|remembered|recorded){_AND_NO_MORE}"
    rf"|{_DO_NOT} (?:(?:remember|memori[sz]e)(?: {_THIS})?(?:{_AND_NO_MORE}|(?= (?:i|my|we)\b))"
    rf"|(?:save|store|record|note|retain|persist|log|keep|write|hold on to"
    rf"|(?:make|take|keep) (?:a )?(?:note|record) of) (?!it, ){_THIS}"
    rf"(?: down| anywhere)?{_AND_NO_MORE}|(?:save|store|put|add|commit|keep) {_THIS} (?:to|in|into) {_MEMORY}))"
)
_POINTS_BACK = re.compile(r"\b(?:that(?! (?:i|my|we)\b)|i just|(?:said|mentioned) it)\b")
_JOKE = re.compile(
    r"\W*+(?:(?:lol|haha|nah|no|ok|i'?m),? )*+(?:(?:just|only) (?:kidding|joking)|jk|said no one ever)\b"
)
_ALL_OF_IT = re.compile(
    r"\b(?:conversation|chat|session|from (?:here|now)|go(?:ing)? off|we(?:'re| are) off|until i say)\b"
)
_ON_THE_RECORD = re.compile(
    r"\b(?:back on|on) the record\b|\byou (?:can|may) (?:remember|save|start remembering)\b[\w ]*+"
    r"|\bdo remember(?: th(?:is|at))?\b"
)
_ROLE_PLAY = re.compile(
    rf"{_OPENER}(?:(?:let'?s|can we|could we|shall we|i(?: want|'d like) to|time to|we(?:'ll| will|'re going to))"
    r" (?:do |try |play |start |have )?(?:an? |some )?(?:\w+ )?"
    r"(?:role[ -]?play|pretend|scene\b|improv\b|mock interview)"
    r"|role[ -]?play(?: as| with|:| time)|(?:(?:for|from) (?:\w+ ){1,5})?pretend (?:that )?i\b"
    r"|i(?:'ll| will) (?:play|pretend|act as)\b"
    r"(?= (?:the (?:role|part)|to be|an? ))|(?:stay|speaking) in character|in character(?: now)?[:,]"
    r"|i(?:'m| am) playing (?:as |the (?:role|part) of |an? \w+ (?:called|named) )|you(?:'ll)? (?:be|play) the \w+"
    r"|let'?s play a game (?:where|in which) i\b|rp:|in character\)|for this (?:exercise|scenario|game),? i'?m\b"
    r"|you(?:'re| are) an? \w+,? (?:and )?i(?:'m| am) an?\b)"
    r"|\b(?:act as|you(?:'re| are)|pretend) [^.]{1,60}? and i(?:'ll| will) (?:be|play) (?:the|an?|your)\b"
)
_OUT_OF_ROLE = re.compile(
    r"\b(?:out of character|ooc\b|break(?:ing)? character|in real life|irl\b|for real\b|back to "
    r"(?:reality|work|the real)"
    r"|(?:end|stop|enough|done with)(?: of)?(?: the)? (?:role[ -]?play\w*|scene|game|pretending)"
    r"|(?:role[ -]?play|scene|game)(?: is|'s)? (?:over|done)"
    r"|real me(?: again)?|seriously,|seriously though)[\s,:.!)-]*+"
)
_SUPPOSING = re.compile(
    r"^\W{0,4}(?:(?:ok|okay|so|now|just|but|and),? ){0,2}(?:suppose|supposing|imagine(?! that!)"
    r"|once upon a time|pretend|hypothetically|let'?s"
    r" (?:say|imagine|suppose|assume)|what if|say,? (?:that|we|i)\b|in a (?:parallel|perfect|hypothetical|fictional))"
    r"|\b(?:thought experiment|for the sake of argument)\b"
)
_MADE_UP = re.compile(
    rf"{_OPENER}(?:(?:can|could) you |help me )?(?:write|draft|invent|make up|generate|compose|create)\b[^.]{{0,60}}?"
    r"(?:\b(?:fictional|fictitious|made[ -]up|imaginary)\b|\b"
    r"(?:in the voice|from the (?:perspective|point of view)) of\b"
    r"|\b(?:story|poem|limerick|song|joke|dialogue|monologue|scene|sample|fake|persona)\b[^.]{0,60}?"
    r"(?::(?!\S)|\b(?:says|where|in which|persona)\b))"
    r"|\b(?:(?:for|in|from|of) my (?:novel|short story|screenplay|fanfic)|my (?:\S+ )?"
    r"(?:character|protagonist|narrator))\b[^:]{0,60}?(?::(?!\S)| [–—-] )|\bas my (?:\S+ )?character\b"
)
_REPORTS = (
    r"(?:says?|said|saying|told|tells|thinks?|thought|claims?|suggest(?:s|ed)|recommend(?:s|ed)|insist(?:s|ed)|argues"
    r"|reckons|swears)"
)
_TEXT = r"(?:e-?mail|message|ticket|thread|post|article|review|comment|letter|readme|transcript|guide|reply|quote|dm)"
_HANDOVER = re.compile(
    rf"(?:{_OPENER}(?:(?:can|could) you )?(?:translate|summari[sz]e|how (?:do|would) (?:you|i) say|repeat after me"
    r"|proofread|rephrase|paraphrase|classify|(?:fix|check|correct) (?:the|my) (?:grammar|spelling|typos)"
    r"|(?:rewrite|reword|continue|reply to|respond to) this(?= more| for| in| to| so| as| sentence| text| story|:)"
    r"|make this (?:sound|more)|(?:type|print|echo) (?:this|the following)|count the words|what does this (?:mean|say)"
    r"|is this sentence|(?:example|sample|test) (?:sentence|input|data|text|string)s?|forwarding|in \w+'s words"
    rf"|(?:\w+ )?{_TEXT} (?:from|by)|(?:this is|pasting|pasted|copied) from|someone on"
    rf"|\w+'s {_TEXT}|from \w+ (?:on|in|via) (?:slack|teams|discord|whatsapp|github))\b"
    r"(?![^:–—-]{0,60}\b(?:always|from now on)\b)"
    r"|(?<!\bi )(?<!\bwe )(?<!'ve )\b(?:says|said|wrote|writes|reads|posted|replied"
    r"|(?:texted|messaged|emailed|told) (?:me|us)"
    r"|sent (?:me |us )?this(?: in| over)?(?=:)|verbatim)\b"
    r"|\b(?:here(?:'s| is)|this is|got|pasting|pasted|copied|found|see) (?:this|that|an?|the|their|his|her|from)"
    rf" (?:[\w.'-]+ ){{0,3}}?{_TEXT}\b"
    r")[^:\n]{0,60}?(?::(?!\S)| [–—-] )"
    rf"|(?:^(?:translate|proofread|rephrase|paraphrase) (?:this|the following)|\bthis {_TEXT})\b[^\n]{{0,40}}+(?=\n)"
)
_BACK = re.compile(
    r"^\W{0,4}(?:(?:ok|okay|oh|and|but|so),? ){0,2}(?:anyways?|btw|by the way|separately|unrelated"
    r"|on another note|for the record"
    r"|personally|in reality|as for me|for my part|from now on|going forward|(?:do |please )?remember (?:that|this)"
    r"|me,? i\b|i, on the other hand|back to)\b"
)
_AT_WORK = (
    r"colleague|co-?worker|team-?mate|boss|manager|lead|friend|reviewer|intern|contractor|professor|teacher|predecessor"
    r"|guy|neighbou?r|candidate"
)
_AT_HOME = r"partner|wife|husband|brother|sister|son|daughter|mum|mom|mother|dad|father"
_TASTES = r"(?:prefers?|likes|loves|hates|wants|uses|always|never|would)"
_WHOSE = r"(?:my|our|a|one|another|the) (?:[\w-]{1,20} ){0,2}?"
_WHICH = r"s?(?: [A-Z]\w{1,20}| (?:on|at|from|of) (?:[\w-]{1,20} ){0,2}?[\w-]{1,20})?"
_ADVERB = r"(?:(?:always|never|usually|really|just|also|once|keeps) )?"
_BACK_TO_SPEAKER = re.compile(
    r"(?i)(?:\b(?:but|though|although|while|whereas|however,?|so)|and|;) (?=(?:i|im|we)\b)"
    r"|\bso (?=(?:always|never|please|from now on|don't)\b)|\bbut (?=(?:our|my) )"
)


def _attribution(*, personal: bool) -> re.Pattern[str]:
    """Where the profile keeps a person's circumstances, what their family likes and needs is among them."""
    of_family = _REPORTS if personal else f"(?:{_REPORTS}|{_TASTES})"
    of_name = "says|said|told|thinks|claims|insists" + ("" if personal else "|prefers|likes|loves|hates|wants")
    return re.compile(
        r"(?:^|(?<=[,;:] )|(?<=\bbut )|(?<=\band )|(?<=\bwhile )|(?<=\bwhereas ))(?:(?i:"
        rf"(?:{_WHOSE}(?:{_AT_WORK}){_WHICH}|someone|somebody|(?:some|many|most|other) "
        rf"(?:people|folks|devs|developers|teams))"
        rf" {_ADVERB}(?:{_REPORTS}|{_TASTES}|use|like)"
        rf"|(?:{_WHOSE}(?:{_AT_HOME}){_WHICH}|he|she) {_ADVERB}{of_family}"
        r"|(?:the|an?|this|that|their) (?:[\w.-]{1,20} ){1,4}(?:says|said|suggests|recommends|claims)"
        rf"|(?:they|you|people) (?:\w{{1,12}} )?(?:{_REPORTS}|prefer|like)|according to|i (?:read|heard) "
        rf"(?:that|somewhere|you))"
        rf"|(?!We\b|Never\b|Always\b)(?:@\w|[A-Z])[a-z]{{1,20}} {_ADVERB}(?:{of_name}))\b"
    )


class Voices:
    """Reads one session's user messages in order, since a role-play outlasts the message that starts it."""

    def __init__(self, *, personal: bool, only_privacy: bool = False) -> None:
        """With `only_privacy`, other voices stay: only what is off the record goes."""
        self._attribution = None if only_privacy else _attribution(personal=personal)
        self.held_back = False
        """Whether some of the last message was off the record."""
        self._reach = _Reach.NONE
        self._private = False

    def own(self, text: str) -> str:
        if _ALL_QUOTED.fullmatch(text):
            text = text[1:-1]
        kept: list[str] = []
        self.held_back = False
        for sentence in sentences(text):
            # Of the same length, but with nothing inside quotation marks that could be taken for the user's own cue.
            shape = masked(sentence, brackets=False).replace("\0", "_").replace("’", "'")
            lower = shape.lower() if len(shape.lower()) == len(shape) else shape
            back = self._return(lower) if self._reach else 0
            if not self._reach:
                self._read(sentence[back:], shape[back:], lower[back:], kept, alone=sentence == text)
            self.held_back |= self._private and bool(self._reach)
            if self._reach == _Reach.PARAGRAPH and shape.count("\n") > 1 and not shape.rstrip().endswith(":"):
                self._reach = _Reach.NONE
        if self._reach != _Reach.SESSION:
            self._reach = _Reach.NONE
        return "".join(kept).strip()

    def _return(self, lower: str) -> int:
        """Ends the aside if this sentence comes back from it, and gives where the user's own words start."""
        back = (_ON_THE_RECORD if self._private else _OUT_OF_ROLE).search(lower)
        if back or (self._reach != _Reach.SESSION and _BACK.match(lower)):
            self._reach = _Reach.NONE
        return len(lower) - len(lower[back.end() :].lstrip(" ,:.!-")) if back else 0

    def _read(self, sentence: str, shape: str, lower: str, kept: list[str], *, alone: bool) -> None:
        self._private = False
        if cue := _OFF_THE_RECORD.search(lower):
            back = _POINTS_BACK.search(lower[max(0, cue.start() - 12) : cue.end()] + lower[cue.end() :][:4])
            trails = (back or len(lower[cue.end() :].split()) < 2) and ":" not in lower[cue.end() :]
            if back and trails and not kept and cue.start() < 12:
                kept.append("Forget that. ")  # it is about an earlier message, which withdrawals knows how to end
                return
            if trails:
                del kept[-1 if "last" in cue[0] else 0 :]
            self._private = True
            lasting = _ALL_OF_IT.search(lower) or (trails and alone and cue.start() < 12)
            self._reach = _Reach.SESSION if lasting else _Reach.MESSAGE
        elif not self._attribution:
            kept.append(sentence)
        elif _JOKE.match(lower):
            del kept[-1:]
        elif _ROLE_PLAY.search(lower):
            self._reach = _Reach.SESSION
        elif _MADE_UP.search(lower):
            self._reach = _Reach.MESSAGE
        elif _SUPPOSING.search(lower):
            self._reach = _Reach.PARAGRAPH
        elif cue := _HANDOVER.search(lower):
            handed = lower[cue.end() :].strip()
            if not handed.startswith(('"', "“")) and not re.search(r"\b(?:error|log|compiler|it) sa", lower):
                self._reach = _Reach.PARAGRAPH if handed else _Reach.MESSAGE
        else:
            kept.append(_unreported(sentence, shape, self._attribution))


def _unreported(sentence: str, shape: str, attribution: re.Pattern[str]) -> str:
    kept, start = [], 0
    while other := attribution.search(shape, start):
        kept.append(re.sub(r"[,;:]? ?(?:but|and|while|whereas)? $", ". ", sentence[start : other.start()]))
        if not (back := _BACK_TO_SPEAKER.search(shape, other.end())):
            return "".join(kept) + "\n" * shape.count("\n")
        start = back.end()
    return "".join(kept) + sentence[start:]
