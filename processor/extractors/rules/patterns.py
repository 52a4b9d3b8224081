"""The wordings that the grammar knows. In these patterns a space is any white space, and a line break is nothing."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s").replace("\n", ""), re.IGNORECASE)


DOUBT = _words(
    r"""\b(?:might|maybe|perhaps|probably|possibly|considering|thinking (?:about|of)|wonder|not sure|suppose|imagine
|hypothetically|pretend|what if|someday|next (?:year|quarter|month)|used to|(?:we|i) (?:may|could)|if (?:i
|we) (?:were|had|\w+ed|wrote)
|plan(?:ning)? to|evaluating|just kidding|i (?:think|guess|assume|suspect)|haven't decided)\b"""
)
PASSING = _words(
    r"""\b(?:for now|right now|today|tonight|tomorrow|yesterday|temporarily|at the moment|for the time being|just once
|this (?:once|time|one|week|morning)|(?:in|for|on) (?:this|that) (?:one )?(?:file|function|method|script|snippet
|task|test|case
|example|pr|commit|answer|reply|response|message|session|chat|conversation|change|block|demo|prototype)
|to (?:reproduce|repro|debug|investigate) (?:this|that|it|the|an?)|(?:just|only) (?:for )?here|here$)\b"""
)
LASTING = _words(
    r""" ?\b(?:from now on|from (?:here|this point|today) (?:on(?:wards?)?|forward)(?: out)?|(?:going
|moving) forward|in (?:the )?future
|by default|as a (?:general )?rule|henceforth|at all times|every time$|any ?more|these days|nowadays|from now$
|(?<=,\s)(?:always|ever)$|(?<=,\s)always(?=,))\b"""
)
DATED = _words(
    r",? ?\b(?:(?:as of |since )?last (?:week|month|year|quarter|sprint)|(?:an?|a few|\w+) (?:while|days?|weeks?"
    r"|months?|years?) ago|lately)\b"
)
RECURRING = _words(
    r"\b(?:unless|when(?:ever)? possible|where(?:ver)? possible|before (?:committing|pushing|merging|every|each|any))\b"
)
UNPUNCTUATED_SETTING = _words(
    r"^((?:for|in|on) (?:[\w#+./-]+ ){0,3}?[\w#+./-]+) (?=(?:i|we|always|never|please|use)\b)"
)
# Wordings that put things the other way round, each with the plain one that it means.
REWORDINGS = [
    (_words(pattern), plain)
    for pattern, plain in {
        r"^(.{1,60}? ((?:is|are) \w+ (in|on|with)) [^,]{1,40}?),? and ((?:the|our) [\w-]+) \3 ": r"\1; \4 \2 ",
        r"(?<=changed my mind):": ",",
        r"^change (\S+) to (?=\S+ ?\S*$)": r"for \1, use ",
        r"(^|[,;] )(\S+(?: \S+)?) is what (i|we) (use|prefer|want)\b": r"\1\3 \4 \2",
        r"(^|[,;] )(\S+(?: \S+)?) is (?:my|our) ([\w-]+(?: [\w-]+)?) of choice\b": r"\1I prefer \2 as my \3",
        r"\bi(?:'m| am) (?:more of )?an? (\S+(?: \S+)?) (?:person|user|fan|guy|gal)$": r"I like \1",
        r",? (?:and|but) (for|in) (\S+) (?:it's|it is) ": r"; \1 \2, use ",
        r"\b(?:forget|scrap|drop|disregard) (?:my|our|that|the) (\w+(?: \w+)?) (?:preference|rule)s?$": r"forget \1",
    }.items()
]
HABITUAL_SETTING = _words(
    r"""when (?:you |i |we )?(?:writ|review|explain|answer|nam|document|design|refactor|creat|defin|edit)\w{0,3}
 (?!the |this |these |that |those |it |an? )(?:\S+ )?\S+s$"""
)
SHOULD_USE = _words(r"((?!(?:i|we|you|it|they|this|that) )\S+(?: \S+){0,2}) (?:must|should) (?:always )?use (.+)")
OWN_SYSTEM = _words(
    r"""\b(?:our|we|(?:this|the|my) (?:project|repo|repository|codebase|stack|app|application|backend|frontend|api
|site|platform))\b
|^(?:it's|it is|this is) an? .{1,40} (?:project|app|application|codebase|repo|monorepo|service)\b|\b(?:most
|majority|all) of\b"""
)
MADE_OF = _words(
    r"""\b(?:(?:is|are) (?:\w+ )?(?:written|built|based|implemented|hosted|deployed|developed|backed|powered|stored
|managed)
|(?:is|it's|are|we're) (?:an?|mostly|mainly|all) |consists? of|we (?:build|host|deploy|develop|store|run))"""
)
NOT_SETTLED = _words(
    r"""n't\b|\b(?:not|no|never|was|were|had|will|would|should|could|need|want|if|when|than|but|instead|from|old|legacy
|fail\w*|error\w*|broken|slow|bug\w*|crash\w*|down|problem\w*|issue\w*|fan|you|your)\b"""
)
EVERYWHERE = _words(
    r",? ?\b(?:everywhere|across the board|(?:in|for|across) (?:all|every|any) (?:my |our )?(?:languages?|repos?)"
    r"|for everything)\b"
)
REASON = _words(
    r""",? (?:because|since|so that|so (?:we|i|it|they)|even (?:if|when|though)|as (?:it|this|they|in)|which
|in order to|followed by a descriptive
|to (?:help|ensure|improve|indicate|maintain|make|provide|avoid|keep|distinguish|enhance|denote|signify|prevent
|catch))\b.*"""
)
REJECTED = _words(r",? (?:instead of|rather than|over|(?<=, )not|and not) (?P<old>.+?)(?= (?:for|in|on|when) |,|$)")
SETTING = _words(r"(?:for|in|on|when(?:ever)?|while|with|regarding|as for|every time|any time|before|after|if) ")
_RULES = r"(?:convention|rule|standard|guideline|practice|preference|policy|style|stack|instruction|habit)s?"
LISTS_RULES = _words(
    rf"\b(?:(?:my|our|team|house|these|coding|project|tech|ground|following)(?: [\w#+-]+){{0,2}} {_RULES}"
    rf"|^{_RULES}|always|never|remember|i prefer)\b"
)
_OFTEN = (
    r"(?:(?:also|all|still|now|really|strongly|much|generally|usually|typically|normally|mostly|mainly"
    r"|primarily|currently|only|just|actually|recently|finally|personally|do|\w+ly) )*"
)
_WE = rf"(?:i|we|(?:my|our|the) team)(?:'ve| have| has|'re| are|'m| am|'ll| will)? {_OFTEN}"
_ADOPTS = (
    r"(?:switched|moved|migrated|upgraded|changed|transitioned|(?:switch|mov|migrat|transition)ing|switch"
    r"|transition|revert(?:ed)?|(?:go|going|gone|went)(?= back)|change(?= back)|^back)"
)
_USES = r"""(?:uses?|using|runs?(?: on| in)?|running(?: on| in)?|(?:is|are) (?:now )?on(?= \S+ \d)|(?:rely
|relies) on|chose|picked|adopted|went with
|going with|settled on
|host on|(?:go|stick) with|stay on
|standardi[sz]ed on|decided on|(?:is|are) (?:written|built|hosted|deployed|based|implemented) (?:in|on|with|to)
|targets?)"""

# Each frame is peeled off the front of a clause, and says something about what is left.
_FRAME_PATTERNS: list[tuple[str, dict[str, object]]] = [
    (
        r"""(?:(?:also|and|but|so|now|then|well|oh|ok|okay|yes|actually|additionally|first(?:ly)?|second(?:ly)?
|third(?:ly)?|lastly|finally
|next|please|just|again|btw|fyi|however|instead|furthermore|moreover|like i said|as i said|by the way
|for the record|note that|remember that
|sorry|wait|hmm|scratch that|on second thoughts?|correction|update(?=[,:])|consistently|still|only|similarly
|likewise)\b,? |no, |(?:pls|plz) |remember[,:] )""",
        {},
    ),
    (
        r"(?:forget|disregard|scrap|ignore|drop)(?: about| that)?(?: (?:what i (?:said|told you)|(?:my|our|the"
        r"|that)(?: \w+)? (?:preference|rule|instruction)s?)(?: (?:about|on|for|regarding|to))?) ",
        {"mood": "retraction"},
    ),
    (
        rf"forget (?:about |that )?|{_WE}(?:no longer|stopped|quit|dropped(?!.* (?:for|in favou?r of) )|removed"
        r"|retired|gone off|given up on|(?:moved"
        r"|migrated) (?:away from|off))(?: (?:care about|prefer|like|want|need))? ",
        {"mood": "retraction"},
    ),
    (
        rf"{_WE}(?:don't|do not) (?:care|mind)(?: about)? |(?:you )?no longer (?:need|have) to ",
        {"mood": "retraction"},
    ),
    (
        rf"{_WE}(?:would |'d )?(?:want|need|like|expect|ask|require|prefer)(?: for)? (?:you|us) to |(?:i"
        r"|we)'d (?:also )?(?:like|prefer|love)(?: for)? (?:you|us) to ",
        {"mood": "order"},
    ),
    (
        rf"{_WE}(?:don't|do not|never) want (?:you|us) to |you (?:should|must)(?: not|n't) ",
        {"mood": "order", "negated": True},
    ),
    (
        r"""(?:let's|you(?:'ll)? (?:should|must|need to|have to)|we (?:should|must|need to)|(?:don't
|do not) forget to|remember to
|(?:make|be) sure(?: that| to)?(?: you)?|ensure(?: that)?(?: you)?|it(?:'s| is) (?:\w+ )?(?:important|crucial
|essential|vital) (?:to|that(?: you| we)?)
|focus on|(?:get into|make it) (?:a|the) habit (?:of|to)|start(?= (?!\w*thing)\w+ing\b)|continue) """,
        {"mood": "order"},
    ),
    (
        rf".{{0,60}}\b(?:insists? on(?: is)?|{_RULES}(?: (?:we|i) \w+(?: \w+)?)? is(?= to | that "
        r"| the use of ))(?: to| that(?: we| you)?| the use of)? ",
        {"mood": "order", "lasting": True},
    ),
    (
        r".{0,60}\bthe importance of (?=\w+ing\b)|(?:one|another|the)\b.{0,40} (?:i|we)\b.{0,50} is(?: to| that)? ",
        {"mood": "order"},
    ),
    (r"(?:i(?:'ve| have)? )?changed my mind(?: about [^,:]+)?[,:]? ", {"mood": "preference", "lasting": True}),
    (
        r"(?:i|we)(?:'d| would) (?:rather|prefer) you (?:didn't|did not|not|don't) ",
        {"mood": "order", "negated": True, "lasting": True},
    ),
    (
        r"(?:i|we) (?:\w+ )?(?:hate|dislike|don't like|do not like|can't stand) (?:it )?when you ",
        {"mood": "order", "negated": True, "lasting": True},
    ),
    (r"(?:i|we) (?:\w+ )?(?:like|love|prefer) (?:it )?when you ", {"mood": "order", "lasting": True}),
    (
        r"(?:stay away from|steer clear of|keep away from) ",
        {"negated": True, "lasting": True, "commands": True, "nominal": True},
    ),
    (r"make that (?=\S+(?: \S+)?(?: (?:for|in) .+)?$)", {"commands": True, "nominal": True}),
    (r"(?:i'm|i am|we're|we are) (?:an? )?(?:\w+ )?fans? of ", {"mood": "taste"}),
    (r"you (?:can|may) (?=.* again$)", {"mood": "order", "lasting": True}),
    (r"you (?:don't|do not) (?:need|have) to ", {"mood": "order", "negated": True}),
    (r"the (?:\w+ )?use of ", {"nominal": True}),
    (r"(?:you )?always,? ", {"lasting": True, "commands": True}),
    (r"never(?: ever)? |(?:don't|do not|dont) ever ", {"lasting": True, "negated": True, "commands": True}),
    (r"(?:don't|do not|dont) |not to ", {"negated": True, "commands": True}),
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
FRAMES = [(_words(pattern), effect) for pattern, effect in _FRAME_PATTERNS]
CHANGE = _words(
    rf"{_ADOPTS}(?: (?P<what>(?!from |to |over |back ).{{1,40}}?))??(?: from (?P<old>.+?))?(?: over| back)? to "
)
REPLACED = _words(
    r"(?:replaced|swapped(?: out)?) (?P<old>.+?) (?:with|for|by) |(?:dropped|ditched) (?P<dropped>.+?) (?:for"
    r"|in favou?r of) "
)
COURTESY = _words(r"(?:,? (?:now|please|pls|instead|again|thanks|thx|thank you|by the way|btw))+$")
OWNED = _words(
    r"(?!(?:you|they|it|that|there"
    rf"|this (?!\w+ \w+s\b))\b)(?P<owner>(?:[\w.-]+ ){{1,4}}?){_OFTEN}(?P<not>no longer |does(?: not|n't) )?{_USES} "
)
IN_USE = _words(rf"(?:{_USES}|on) ")
IS = _words(rf"(?:our|my) (?P<what>(?:[\w./-]+ ){{1,4}}?)(?:is|are) {_OFTEN}(?P<it>.+)")
UNKNOWN_ORDER = re.compile(
    r"(?!(?:it|this|that|there|they|you|if|let|for|in|on|with|as|when|all)\b)[a-z]+(?<!s)(?<!ing) (?:me|my|all"
    r"|every|the|an?|each) "
)
MUST = _words(r"(?P<what>.{3,80}?) (?:must|should)(?P<how> always| never| not|n't)? (?P<rest>.+)")
