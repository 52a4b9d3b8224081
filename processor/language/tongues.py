"""Whether text is in English. A sentence is too short for more than its script and its commonest words to tell."""

import re

_SCRIPTS = re.compile(r"[\u0370-\u0e7f\u3040-\u9fff\uac00-\ud7af]+")
_IDENTIFIER = re.compile(r"\b[^\W_]++(?:[-_][^\W_]++)+")
_ENGLISH = frozenset(
    "always and are at be by can do don't for from have i i'm if instead is it me my never not of on our please prefer"
    " should that the this to us we what when with you your".split()
)
_OTHERS = frozenset(
    "aber al altijd alltid aldrig asla au auf avec bitte como con dans das de del der des dois du ein eine el em en es"
    " est esta et eu für há huwag ich il immer ist jamais jangan je kabhi la las le les los mais mein meine meu mi"
    " minha mit mon nahi não ne nicht nie niemals niet nigdy nooit nous nunca os para pas pero por pour que qué selalu"
    " sempre siempre sind sou soy suis sur tengo tenho tidak toujours um uma una und une vous wie wir y"
    " zawsze".split()
)


def is_foreign(text: str) -> bool:
    """A capital inside a sentence marks a name, such as Immer or Mai, and that says nothing of the language."""
    found = re.findall(r"[^\W\d_]+(?:'[a-z]+)?", _IDENTIFIER.sub(" ", text).replace("’", "'"))
    plain = [word.lower() for place, word in enumerate(found) if not place or not word[0].isupper() or word == "I"]
    marked = sum(word in _OTHERS or not word.isascii() for word in plain)
    return marked + sum(len(run) // 3 for run in _SCRIPTS.findall(text)) > sum(word in _ENGLISH for word in plain)
