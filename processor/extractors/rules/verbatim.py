"""Statements with no vocabulary behind them: whether one is worth keeping, and the key for the user's own words."""

import re
from collections.abc import Iterable

from agentcore_memory.schemas.sentences import masked
from agentcore_memory.schemas.text import digest, singular
from processor.extractors.keys import KEY_WORDS, key_from
from processor.extractors.rules.statement import Statement
from processor.language.phrases import VERSION, Phrase, Token
from processor.language.wordings import part

_LONGEST_VALUE = 300


def own_words(statement: Statement) -> str:
    """The clause as a value that stands alone, or nothing. A pronoun needs something before it to stand for."""
    text = re.sub(r"(?i)^(?:never|don't|do not)(?: ever)? use ", "do not use ", statement.text)
    if pointer := min(part("pointer").finditer(masked(text)), key=lambda found: not found.lastgroup, default=None):
        before = statement.content(Phrase.read(text[: pointer.start()], statement.vocabulary))
        nouns = [word for word in before if word != statement.phrase.word(0) and not part("no_noun").match(word)]
        if pointer.lastgroup or not nouns:  # it can go, if it is in an afterthought that limits nothing
            cut = text.rfind(", ", len(statement.clause.setting) + 1, pointer.start())
            text = text[:cut] if cut > 0 and nouns and not part("exception").search(text[cut:]) else ""
    return text if len(text) <= _LONGEST_VALUE and " " in text else ""


def meaning(statement: Statement, *, scoped: bool = True) -> list[str]:
    """Every word that counts, in order. It is the same however the clause is framed, so "never X" finds "always X"."""
    whole = statement.mood in ("self", "rule", "definition")
    found = []
    for phrase in (
        Phrase.read(statement.words, statement.vocabulary) if whole else statement.phrase,
        statement.setting,
    ):
        skipped = {
            *(statement.scope_words(phrase) if scoped else ()),
            *([0] if part("using").fullmatch(phrase.word(0)) else ()),
        }
        found += _counting(token for place, token in enumerate(phrase.tokens) if place not in skipped)
    return [word for word in found if not (whole and word in ("not", "never", "i'm", "am", "don't"))]


def free_keys(statement: Statement, *, told: bool, scoped: bool) -> tuple[str, str]:
    """A key, and the one that format 2 first gave these words, which left numbers and symbols out.

    A question has no former key: "use Zod for validation" answers `use.validation`, as a later change would.
    """
    phrase, negated = statement.phrase, statement.has("negated")
    places, size = statement.scope_words(phrase), len(phrase.tokens)
    link = next((n for n in range(1, size) if n not in places and part("link").fullmatch(phrase.word(n))), size)
    purpose = statement.content(phrase, places, range(link, size))
    aspect = part("aspect").search(statement.words)  # where a thing is does not replace who owns it
    subject = [word for word in statement.subject.lower().split() if word not in ("the", "our", "my")]
    if subject and (aspect or _is_concrete(statement) or (not told and part("one_name").fullmatch(statement.body))):
        return _shortened("fact", [*subject, *([aspect.lastgroup or ""] if aspect else [])]), ""
    family = "note" if statement.mood in (None, "self", "definition") else "practice"  # of a ban too
    if (
        family == "practice"
        and phrase.word(link) in ("for", "as", "to")
        and purpose
        and _names_a_tool(statement)
        and not negated
    ):
        return _shortened("use", purpose), ""
    whole = statement.mood in ("self", "rule", "definition")
    aside = _counting(Phrase.read("" if whole else statement.aside, statement.vocabulary).tokens)
    phrases = (Phrase.read(statement.words, statement.vocabulary) if whole else phrase, statement.setting)
    said = (word for one in phrases for word in statement.content(one, statement.scope_words(one)))
    words = list(dict.fromkeys(word for word in said if word != "not" and "'" not in word))
    unnumbered = [word for word in words if not VERSION.match(word)]
    former = _shortened(family, unnumbered if len(unnumbered) > 1 else words)
    return key_from(family, [*meaning(statement, scoped=scoped), *aside]), former


def _counting(tokens: Iterable[Token]) -> list[str]:
    kept = (token for token in tokens if token.literal or not part("idle").fullmatch(token.word))
    return [token.word if token.literal or token.is_identifier else singular(token.word) for token in kept]


def _shortened(family: str, words: list[str]) -> str:
    rest = [digest(words)[:4]] * (len(words) > KEY_WORDS)
    return ".".join([family, *(word[:40] for word in words[:KEY_WORDS]), *rest])


def is_ours(statement: Statement) -> bool:
    """Whether it is about the speaker or a system. A bare name could be a person's."""
    phrase = Phrase.read(f". {statement.owner or 'our'}", statement.vocabulary)
    own = statement.vocabulary.components | {"our", "my", "project", "codebase", "stack", "company", "monorepo"}
    systems = (token.is_identifier or singular(token.word) in own for token in phrase.tokens)
    return any(systems) or bool(phrase.of("about"))


def worth_keeping(statement: Statement, personal: bool, amid_work: bool) -> bool:
    """`amid_work` says that the user has asked for some piece of work in this conversation."""
    if not statement.marks or (part("fleeting").search(statement.words) and not statement.has("announced")):
        return False
    body, vocabulary, verb = statement.body, statement.vocabulary, statement.phrase.word(0)
    said = Phrase.read(f"{statement.subject} {body} {statement.clause.setting}", vocabulary)
    words, lasting = {singular(token.word) for token in said.tokens}, statement.has("lasting")
    named = any((token.is_identifier and "-" not in token.word) or token.literal for token in said.tokens)
    loose = {key for key, topic in vocabulary.topics.items() if topic.needs_about}  # "long" is such a topic's value
    known = any(m.meaning.kind != "about" and m.meaning.group not in loose for m in said.mentions)
    on_topic = named or known or bool(words & vocabulary.domain)
    brief, relevant, ordered = not statement.clause.in_a_speech, on_topic or personal, verb in vocabulary.orders
    idle = verb in vocabulary.social or (not ordered and bool(part("no_verb").fullmatch(verb)))
    settled, concrete = not part("state").search(body), _is_concrete(statement)
    particular = statement.points_at_code() or part("particular").search(statement.words)
    plainly = not statement.clause.setting and (verb != "the" or statement.has("changes"))
    if not is_ours(statement) or (words & vocabulary.vague and not (named or personal or (concrete and not known))):
        return False
    match statement.mood:
        case "order" | "wish" if lasting and (idle or words & {"your", "yourself"}):  # most of it is advice
            return ordered and (on_topic or bool(words & {"me", "my"}))
        case "order" | "wish" if lasting:
            return relevant or brief
        case "order" if statement.speaks_of_all() and not statement.clause.beside_a_task:
            return ordered and not idle
        case "order" if not (personal or amid_work or particular):
            weighed = _names_a_tool(statement) and (statement.has("negated") or statement.rejected)
            return (on_topic or concrete) and bool(weighed or part("generic_order").match(body))
        case "preference" | "taste" if not part("at_hand").match(body):
            return relevant or (brief and bool(statement.mood == "preference" or re.search("more than|when you", body)))
        case "habit" if part("at_hand").match(body) and not (named or lasting):
            return False
        case "habit" if statement.has("changes"):
            return on_topic or bool(statement.rejected) or (" for " in body and (concrete or personal))
        case "habit" if lasting or re.search(r"(?i)\b(?:always|only)\b", statement.words):
            return (relevant or (brief and verb == "use")) and (ordered or not idle)
        case "habit":  # as "we use Zod" is, and "we use our judgement" is not
            we, by_a_tool = statement.words[0] != "I", concrete or statement.rejected or part("by_a_tool").match(body)
            ours = we and on_topic and by_a_tool and brief and not statement.points_at_code()
            in_use = _names_a_tool(statement) and (on_topic or brief)
            return bool(ours or in_use) or (verb == "use" and (personal or (we and brief)))
        case "definition":
            subject = Phrase.read(statement.subject, vocabulary)
            lasts = (personal and concrete) or subject.mentions or part("fixture").search(statement.subject)
            return settled and (lasting or bool(lasts and (concrete or part("one_name").fullmatch(body))))
        case None if lasting and (statement.has("informs") or (brief and relevant and settled and plainly)):
            return len(said.tokens) > 2 and (relevant or concrete) and (not idle or bool(part("finite").search(body)))
        case None:
            return statement.has("informs") and concrete and on_topic and settled
        case "rule":
            return lasting or (relevant and not (statement.clause.beside_a_task or statement.points_at_code()))
    return statement.mood == "self"


def _is_concrete(statement: Statement) -> bool:
    return any(t.is_name or t.word[0].isdigit() or t.word in ("called", "named") for t in statement.phrase.tokens[1:])


def _names_a_tool(statement: Statement) -> bool:
    return statement.phrase.word(0) == "use" and any(token.is_name for token in statement.phrase.tokens[1:4])
