"""The grammar: how a clause is framed, whatever it is about.

"From now on, I'd like you to stop using tabs" is a lasting, negated order whose body is "use tabs".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from processor.extractors.rules.sentences import Sentence
from processor.extractors.vocabulary import Vocabulary

Mood: TypeAlias = Literal["none", "order", "preference", "taste", "habit", "retraction"]


@dataclass(frozen=True)
class Clause:
    body: str = ""
    mood: Mood = "none"
    negated: bool = False
    lasting: bool = False
    """Marked as holding beyond this conversation."""
    everywhere: bool = False
    setting: str = ""
    """What came before it to say where it applies: "For Python", "When naming methods"."""
    owner: str = ""
    """The system that a habit belongs to, if not the speaker."""
    subject: str = ""
    """The X of "our X is Y"."""
    listed: bool = False
    """An item in a list of rules, which needs no verb."""
    rejected: str = ""
    """What it replaces: the X of "instead of X"."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s").replace("\n", ""), re.IGNORECASE)


_DOUBT = _words(
    r"""\b(?:might|maybe|perhaps|probably|possibly|considering|thinking (?:about|of)|wonder|not sure|suppose|imagine
|hypothetically|pretend|what if|someday|next (?:year|quarter|month)|used to|(?:we|i) (?:may|could)|if (?:i|we) (?:were|had|\w+ed|wrote)
|plan(?:ning)? to|evaluating|just kidding|i (?:think|guess|assume|suspect)|haven't decided)\b"""
)
_PASSING = _words(
    r"""\b(?:for now|right now|today|tonight|tomorrow|yesterday|temporarily|at the moment|for the time being|just once
|this (?:once|time|one|week|morning)|(?:in|for|on) (?:this|that) (?:one )?(?:file|function|method|script|snippet|task|test|case
|example|pr|commit|answer|reply|response|message|session|chat|conversation|change|block|demo|prototype)
|(?:just|only) (?:for )?here|here$)\b"""
)
_LASTING = _words(
    r""" ?\b(?:from now on|from (?:here|this point|today) (?:on(?:wards?)?|forward)(?: out)?|(?:going|moving) forward|in (?:the )?future
|by default|as a (?:general )?rule|henceforth|at all times|every time$|any ?more)\b"""
)
_EVERYWHERE = _words(
    r",? ?\b(?:everywhere|across the board|(?:in|for|across) (?:all|every|any) (?:my |our )?(?:languages?|repos?)|for everything)\b"
)
_REASON = _words(
    r""",? (?:because|since|so that|so (?:we|i|it|they)|even (?:if|when|though)|as (?:it|this|they|in)|which|in order to|followed by a descriptive
|to (?:help|ensure|improve|indicate|maintain|make|provide|avoid|keep|distinguish|enhance|denote|signify|prevent|catch))\b.*"""
)
_REJECTED = _words(r",? (?:instead of|rather than|over|(?<=, )not|and not) (?P<old>.+?)(?= (?:for|in|on|when) |,|$)")
_SETTING = _words(r"(?:for|in|on|when(?:ever)?|while|with|regarding|as for|every time|any time|before|after|if) ")
_RULES = r"(?:convention|rule|standard|guideline|practice|preference|policy|style|stack|instruction|habit)s?"
_LISTS_RULES = _words(
    rf"\b(?:(?:my|our|team|house|these|coding|project)(?: [\w#+-]+){{0,2}} {_RULES}|^{_RULES}|always|never|remember|i prefer)\b"
)
_OFTEN = r"(?:(?:also|all|still|now|really|strongly|much|generally|usually|typically|normally|mostly|mainly|primarily|currently|only|just|actually|recently|finally|personally|do|\w+ly) )*"
_WE = rf"(?:i|we|(?:my|our|the) team)(?:'ve| have| has|'re| are|'m| am|'ll| will)? {_OFTEN}"
_ADOPTS = (
    r"(?:switched|moved|migrated|upgraded|changed|transitioned|(?:switch|mov|migrat|transition)ing|switch|transition)"
)
_USES = r"""(?:uses?|using|runs?(?: on)?|running(?: on)?|(?:rely|relies) on|chose|picked|adopted|went with|going with|settled on|(?:go|stick) with|stay on
|standardi[sz]ed on|decided on|(?:is|are) (?:written|built|hosted|deployed|based|implemented) (?:in|on|with|to)|targets?)"""

# Each frame is peeled off the front of a clause, and says something about what is left.
_FRAMES: list[tuple[re.Pattern[str], dict[str, object]]] = [
    (_words(pattern), effect)
    for pattern, effect in [
        (
            r"""(?:(?:also|and|but|so|now|then|well|oh|ok|okay|yes|actually|additionally|first(?:ly)?|second(?:ly)?|third(?:ly)?|lastly|finally
|next|please|just|again|btw|fyi|however|instead|furthermore|moreover|like i said|as i said|by the way|for the record|note that|remember that
|consistently|still|only|similarly|likewise)\b,? |no, |remember[,:] )""",
            {},
        ),
        (
            r"(?:forget|disregard|scrap|ignore|drop)(?: about| that)?(?: (?:what i (?:said|told you)|(?:my|our|the|that)(?: \w+)? (?:preference|rule|instruction)s?)(?: (?:about|on|for|regarding|to))?) ",
            {"mood": "retraction"},
        ),
        (
            rf"forget (?:about |that )?|{_WE}(?:no longer|stopped|quit|dropped|removed|retired|(?:moved|migrated) (?:away from|off))(?: (?:care about|prefer|like|want|need))? ",
            {"mood": "retraction"},
        ),
        (
            rf"{_WE}(?:don't|do not) (?:care|mind)(?: about)? |(?:you )?no longer (?:need|have) to ",
            {"mood": "retraction"},
        ),
        (
            rf"{_WE}(?:would |'d )?(?:want|need|like|expect|ask|require|prefer)(?: for)? (?:you|us) to |(?:i|we)'d (?:also )?(?:like|prefer|love)(?: for)? (?:you|us) to ",
            {"mood": "order"},
        ),
        (
            rf"{_WE}(?:don't|do not|never) want (?:you|us) to |you (?:should|must)(?: not|n't) ",
            {"mood": "order", "negated": True},
        ),
        (
            r"""(?:let's|you(?:'ll)? (?:should|must|need to|have to)|we (?:should|must|need to)|(?:don't|do not) forget to|remember to
|(?:make|be) sure(?: that| to)?(?: you)?|ensure(?: that)?(?: you)?|it(?:'s| is) (?:\w+ )?(?:important|crucial|essential|vital) (?:to|that(?: you| we)?)
|focus on|(?:get into|make it) (?:a|the) habit (?:of|to)|start(?= (?!\w*thing)\w+ing\b)|continue) """,
            {"mood": "order"},
        ),
        (
            rf".{{0,60}}\b(?:insists? on(?: is)?|{_RULES}(?: (?:we|i) \w+(?: \w+)?)? is(?= to | that | the use of ))(?: to| that(?: we| you)?| the use of)? ",
            {"mood": "order", "lasting": True},
        ),
        (
            r".{0,60}\bthe importance of (?=\w+ing\b)|(?:one|another|the)\b.{0,40} (?:i|we)\b.{0,50} is(?: to| that)? ",
            {"mood": "order"},
        ),
        (r"the (?:\w+ )?use of ", {"nominal": True}),
        (r"(?:you )?always,? ", {"lasting": True, "commands": True}),
        (r"never(?: ever)? ", {"lasting": True, "negated": True, "commands": True}),
        (r"(?:don't|do not|dont)(?: ever)? |not to ", {"negated": True, "commands": True}),
        (r"(?:stop|quit|refrain from) (?=\w+ing\b)|no more ", {"negated": True, "lasting": True, "commands": True}),
        (r"(?:avoid|omit|skip|no|without) ", {"negated": True, "commands": True, "nominal": True}),
        (
            rf"(?:{_WE}(?:always |would )?|(?:i|we)'d )?(?:prefer|favou?r)(?: to)? |(?:i|we)(?:'d| would) rather ",
            {"mood": "preference", "lasting": True},
        ),
        (
            rf"{_WE}(?:hate|dislike|can't stand|(?:don't|do not|dont) (?:like|want))(?: to)? ",
            {"mood": "taste", "negated": True},
        ),
        (rf"{_WE}(?:always (?:want|like))(?: to)? ", {"mood": "preference", "lasting": True}),
        (rf"{_WE}never want(?: to)? ", {"mood": "preference", "lasting": True, "negated": True}),
        (rf"(?:{_WE}|(?:i|we)'d )(?:like|love|want)(?: to| more)? ", {"mood": "taste"}),
        (rf"{_WE}(?:(?:decided|agreed|chose) to |(?=always |never |don't |do not |avoid ))", {"mood": "habit"}),
        (rf"{_WE}(?=\w)", {"mood": "habit"}),
    ]
]
_CHANGE = _words(
    rf"{_ADOPTS}(?: (?P<what>(?!from |to |over |back ).{{1,40}}?))??(?: from (?P<old>.+?))?(?: over| back)? to "
)
_OWNED = _words(
    rf"(?!(?:you|they|it|that|there|this (?!\w+ \w+s\b))\b)(?P<owner>(?:[\w.-]+ ){{1,4}}?){_OFTEN}(?P<not>no longer |does(?: not|n't) )?{_USES} "
)
_IN_USE = _words(rf"(?:{_USES}|on) ")
_IS = _words(rf"(?:our|my) (?P<what>(?:[\w./-]+ ){{1,4}}?)(?:is|are) {_OFTEN}(?P<it>.+)")
_UNKNOWN_ORDER = re.compile(
    r"(?!(?:it|this|that|there|they|you|if|let|for|in|on|with|as|when|all)\b)[a-z]+(?<!s)(?<!ing) (?:me|my|all|every|the|an?|each) "
)
_MUST = _words(r"(?P<what>.{3,80}?) (?:must|should)(?P<how> always| never| not|n't)? (?P<rest>.+)")


class Grammar:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._orders = vocabulary.orders
        verbs = "|".join(
            sorted(self._orders - {"name", "test", "comment", "document", "list", "log", "link", "commit", "order"})
        )
        starts = r"always|never|don't|do not|please|i|we|i'd|i'm|we're|we've|make sure|ensure"
        self._boundary = re.compile(
            rf"; |(?<!\d): | [-–—] |—|,? (?:but|and|so) (?=(?:{starts}|{verbs}|no|\w+ing(?= \w+ names))\b)"
            rf"|, (?=(?:{starts}|{verbs})\b)|, but | (?=never [a-z]+ )(?<!\bi )(?<!we )(?<!you )(?<!to )(?<!should )(?<!must )",
            re.IGNORECASE,
        )

    def clauses(self, sentence: Sentence) -> Iterator[Clause]:
        """What frames an early clause carries over to those after it."""
        text, lasting = _LASTING.subn("", sentence.text)
        if _PASSING.search(text) and not lasting:
            return
        text, everywhere = _EVERYWHERE.subn("", text)
        carried = Clause(lasting=bool(lasting or everywhere), everywhere=bool(everywhere))
        if _LISTS_RULES.search(sentence.heading):
            refused = bool(re.search(r"(?i)\b(?:never|avoid|don't)\b", sentence.heading))
            carried = replace(
                carried,
                mood="preference",
                lasting=True,
                listed=True,
                negated=refused,
                setting=f"for {sentence.heading}",
            )
        for part in self._parts(text.replace(",,", ",").strip(", ")):
            if _DOUBT.search(_REASON.sub("", part)) or _PASSING.search(part):
                carried = replace(carried, mood="none")
                continue
            clause = self._framed(part, carried)
            if clause.mood == "none" and _SETTING.match(clause.body):
                carried = replace(
                    carried, setting=clause.body, lasting=carried.lasting or "ever" in clause.body[:8].lower()
                )
            elif clause.mood == "none" and _LISTS_RULES.search(part) and f"{part}:" in text:
                carried = replace(carried, mood="preference", lasting=True, listed=True, setting=f"for {part}")
            else:
                carried = replace(carried, lasting=clause.lasting and (carried.lasting or not clause.negated))
                given_up = clause.mood == "habit" and clause.negated and re.search(r"(?i)\bany ?more\b", sentence.text)
                yield replace(clause, mood="retraction") if given_up else clause

    def _parts(self, text: str) -> Iterator[str]:
        for part in self._boundary.split(text):
            lead, comma, rest = part.strip(" ,").partition(", ")
            while comma and _SETTING.match(lead) and rest[:1].islower() and not rest.startswith(("and ", "or ")):
                yield lead
                lead, comma, rest = rest.partition(", ")
            if lead:
                yield lead + comma + rest

    def _framed(self, text: str, clause: Clause) -> Clause:
        nominal = False
        while found := next(((m, effect) for frame, effect in _FRAMES if (m := frame.match(text))), None):
            text, effect = text[found[0].end() :], dict(found[1])
            nominal = bool(effect.pop("nominal", False))
            if effect.pop("commands", False) and clause.mood == "none":
                effect["mood"] = "order"
            if clause.mood == "retraction":
                effect.pop("mood", None)
            clause = replace(clause, **effect)  # type: ignore[arg-type]
        verb, _, rest = text.partition(" ")
        if plain := self._plain_form(verb.lower()):
            text, nominal = f"{plain} {rest}", False
        clause = self._reworded(replace(clause, body=f"use {text}" if nominal else text), bool(plain))
        body = (
            _REASON.sub("", clause.body)
            .removesuffix(" now")
            .removesuffix(" please")
            .removesuffix(" instead")
            .strip(" ,:")
        )
        if old := _REJECTED.search(body):
            return replace(clause, body=body[: old.start()] + body[old.end() :], rejected=old["old"])
        return replace(clause, body=body)

    def _reworded(self, clause: Clause, starts_with_order: bool) -> Clause:
        """Brings the many ways to say that something is in use to one: "use X"."""
        text, mood = clause.body, clause.mood
        if mood != "none" and (change := _CHANGE.match(text)):
            purpose = f" for {change['what']}" if change["what"] else ""
            return replace(
                clause, body=f"use {text[change.end() :]}{purpose}", rejected=change["old"] or "", lasting=True
            )
        if mood in ("habit", "order") and (uses := _IN_USE.match(text)) and (mood == "habit" or not starts_with_order):
            return replace(clause, mood="habit" if text.startswith("stay") else mood, body=f"use {text[uses.end() :]}")
        if starts_with_order:
            return replace(clause, mood="order") if mood == "none" else clause
        if mood in ("none", "retraction") and (owned := _OWNED.match(text)):
            mood = "retraction" if owned["not"] or mood == "retraction" else "habit"
            return replace(clause, mood=mood, owner=owned["owner"].strip(), body=f"use {text[owned.end() :]}")
        if mood == "none" and (stated := _IS.match(text)):
            return replace(clause, mood="habit", body=f"use {stated['it']}", subject=stated["what"].strip())
        if mood == "none" and clause.lasting and _UNKNOWN_ORDER.match(text):
            return replace(clause, mood="order")
        if mood == "none" and (rule := _MUST.match(text)):
            general = bool(re.match(r"(?i)all |every ", text)) or (rule["how"] or "").strip() in ("always", "never")
            body = re.sub(r" (?:must|should) be (?=\d)", " ", text)
            return replace(clause, mood="order", body=body, lasting=clause.lasting or general)
        return clause

    def _plain_form(self, word: str) -> str:
        """The order that a word is, or is the -ing form of."""
        forms = [word, word[:-3], word[:-3] + "e", word[:-4]] if word.endswith("ing") else [word]
        return next((form for form in forms if form in self._orders), "")


def is_asserted(sentence: str) -> bool:
    """Said of how things are, and not of what might be or is so only for the moment."""
    return not _DOUBT.search(sentence) and not _PASSING.search(sentence)
