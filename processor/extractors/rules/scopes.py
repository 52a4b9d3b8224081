"""Where a statement applies: the languages, projects and contexts that it names."""

from typing import TypeAlias

from agentcore_memory.schemas.scopes import THIS_PROJECT
from agentcore_memory.schemas.text import singular, squash
from processor.language.phrases import VERSION, Phrase
from processor.language.wordings import part
from processor.profile import Vocabulary

Scope: TypeAlias = dict[str, list[str]]

_PREPOSITIONS = frozenset({"for", "in", "on", "within", "across", "when", "writing"})
_JOINS = frozenset({",", "and", "or", "/", "&"})
_PROJECTS = frozenset({"repo", "repository", "project", "service", "app", "codebase", "monorepo"})


def scope_in(phrase: Phrase, vocabulary: Vocabulary, *, anywhere: bool) -> tuple[Scope, set[int]]:
    """And the tokens that say it. Without `anywhere`, only after a preposition: in "prefer Rust", Rust is no scope."""
    scope, places = Scope(), set[int]()
    if excepted := part("exception").search(phrase.text):  # "except in YAML" is where it does not apply
        phrase = Phrase.read(phrase.text[: excepted.start()], vocabulary)
    abouts = {place for mention in phrase.of("about") for place in mention.places}
    for (_, group, name, _), first, last in phrase.of("scope"):
        lead, trailing = _lead(phrase, first, places), phrase.word(last + 1) in ("code", "files", "projects", "scripts")
        if name == "files" and phrase.of("scope", "languages") and not phrase.of("about", "coding.naming.case"):
            continue  # "Python files" are Python
        if group == "contexts" and any(character.isdigit() for character in phrase.word(last + 1)):
            continue  # "in commit 9fceb02" names one, and is no rule for all
        produced = group == "languages" and phrase.word(first - 1) == "in" and part("producing").search(phrase.text)
        if produced and not (anywhere or trailing):
            continue  # in "write scripts in Python", Python is the answer
        if (anywhere and (group != "contexts" or first not in abouts)) or (lead is not None and group != "elements"):
            scope.setdefault(group, []).append(name)
            places.update(range(first if lead is None else lead, last + 1 + trailing))
    known = {place for mention in phrase.mentions if mention.meaning.kind != "about" for place in mention.places}
    for place, word in enumerate(token.word for token in phrase.tokens):
        labelled = phrase.word(place + 1) in _PROJECTS
        this = labelled and word in ("this", "that")
        usable = place not in known and len(word) <= 80 and word not in vocabulary.filler and word[0].isalnum()
        named = usable and (labelled or _names_a_project(phrase, place, vocabulary))
        if (this or named) and (lead := _lead(phrase, place, places)) is not None:
            scope.setdefault("projects", []).append(THIS_PROJECT if this else word)
            places.update(range(lead, place + 1 + labelled))
    return {name: list(dict.fromkeys(values)) for name, values in scope.items()}, places


def project_of(owner: str, vocabulary: Vocabulary) -> Scope:
    """The scope of "the billing service uses X". "Our project" and "our CI" name none."""
    said = owner.lower().split()
    words = [word for word in said if word not in vocabulary.filler and singular(word) not in _PROJECTS]
    for meaning in vocabulary.meanings(squash(" ".join(word for word in words if not VERSION.fullmatch(word)))):
        if meaning.kind in ("value", "technology"):  # "Postgres 15" is no project
            return {}
        if meaning.kind == "about" or meaning.group == "contexts":
            return {} if meaning.kind == "about" else {meaning.group: [meaning.name]}
    name = THIS_PROJECT if "this" in said and not words else " ".join(words)[:80]
    return {"projects": [name]} if name and "in" not in said else {}


def _names_a_project(phrase: Phrase, place: int, vocabulary: Vocabulary) -> bool:
    """As "in build-scripts" does, and "for long-running jobs", "in snake-case" and "in eu-west-1" do not."""
    name, _, last = phrase.word(place).rpartition("-")
    placed = singular(last) in vocabulary.components or phrase.word(place - 1) in ("in", "within", "and")
    return bool(name) and placed and not last.isdigit() and phrase.word(place + 1) in _PREPOSITIONS | _JOINS | {""}


def _lead(phrase: Phrase, first: int, taken: set[int]) -> int | None:
    """Where the words that introduce a scope begin: a preposition, or the "and" of a list of scopes."""
    place = first - 1
    while phrase.word(place) in ("the", "all", "my", "our", "your", "any", "every", "of"):
        place -= 1
    if phrase.word(place) in _PREPOSITIONS:
        return place - (phrase.word(place - 1) == "when")
    while phrase.word(place) in _JOINS:
        place -= 1
    return place + 1 if place in taken and place < first - 1 else None
