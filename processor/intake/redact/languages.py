"""Secrets that are named as such in Spanish, German, French, Portuguese, Japanese or Chinese.

`labels` goes by English grammar and by spaces between words. This goes by the label, and what follows in its sentence.
"""

import re
from collections.abc import Iterator

from processor.intake.redact.values import TRAILING, Span, is_distinctive, is_name, is_reference, is_term

_PASSWORD = (
    r"\bcontrase[ñn]a\b|\bclave\b(?! (?:primaria|for[áa]nea|ajena|p[úu]blica))|(?:pass|kenn)wort(?![\w-])"
    r"|\bmot de passe\b|\bmdp\b|\bsenha\b|\bpalavra[- ]passe\b|パスワード|パスコード|パスフレーズ|合言葉|密码|密碼|口令"
    r"|(?<![a-z])password(?=[は是为為：])"
)
_CODE = (
    r"\bgeheimzahl\b|(?:zugangs|t[üu]r|alarm|sicherheits)code\b|\bcode (?:secret|confidentiel|d['’]acc[èe]s)\b"
    r"|\bdigicode\b|\bc[óo]digo de (?:acces?so|acesso|seguridad|segurança)\b|暗証番号|認証コード|验证码|驗證碼"
    r"|(?<![a-z])pin(?=[码碼は是コ]| (?:ist|lautet|es|est|é|der|meiner|del?|d[ao])\b)"
    r"|api[- ]?(?:キー|schl[üu]ssel)|\bcl[ée] (?:d['’])?(?:api|secr[èe]te)\b|\bchave (?:d[ae] )?(?:api|secreta)\b"
    r"|シークレット|トークン|密钥|密鑰|令牌"
)
"""Whose value is never a plain word."""
_LABEL = rf"(?i)(?P<password>{_PASSWORD})|{_CODE}"
_SENTENCE_END = r"[\n。！？]|[.?](?![!-~])|(?<=!)(?![!-~])"
_VALUE = r"[!#-&*+\--9;=?-Z^_a-z~À-ɏ]++"
"""It ends at a space, a quotation mark or the first sign of another script."""
_LINK = r"(?i)(?:\b(?:ist|lautet|es|era|est|é|jetzt|ahora|agora|maintenant) |[はを是为為成:：=])[ \"'`«„“「]*$"
_CLAUSE_END = r"[\"'`»“”」]| ?(?:$|[,;(\u3000-\u9fff，（]|(?:und|y|et|e|aber|pero|mais|mas) )"
_DESCRIPTION = (
    r"(?i)(?:un|in)?(?:falsch|richtig|sicher|g[üu]ltig|leer|kurz|lang|schwach|neu|ab?ge\w+|ge\w+t|corr?ec?t[ae]?"
    r"|segura|d[ée]bil|v[áa]lid[ae]|nueva|nova|fraca|faible|faux|vide|obligato\w+|obrigat\w+|\w+(?:ad[ao]|id[ao]|ée?))"
)
_REACH = 60


def spans(text: str, question: str) -> Iterator[Span]:
    """`question` is what the assistant said before. A short reply is read as if its label stood before it."""
    for label in re.finditer(_LABEL, text):
        yield from _value(text, label.end(), worded=bool(label["password"]))
    if len(text) <= _REACH and re.search(_LABEL, question[-_REACH:]):
        yield from _value(text, 0, worded=False)


def only_describes(text: str, span: Span) -> bool:
    """As "abgelaufen" does in "das Passwort ist abgelaufen"."""
    word, linked = text[span[0] : span[1]], re.search(r"\b(?:ist|es|est|é) $", text[max(span[0] - 5, 0) : span[0]])
    return bool(linked and word.isalpha() and re.fullmatch(_DESCRIPTION, word))


def _value(text: str, start: int, *, worded: bool) -> Iterator[Span]:
    """The first word that looks like a secret or, if `worded`, that the label is said to be."""
    end = start + len(re.split(_SENTENCE_END, text[start : start + 4 * _REACH], maxsplit=1)[0])
    for found in re.compile(_VALUE).finditer(text, start, end):
        word, at = found[0].rstrip(TRAILING.replace("!", "")), found.start()
        if at > start + _REACH or word == "REDACTED":
            return
        if is_reference(word) or is_term(word) or only_describes(text, (at, at + len(word))):
            continue
        stated = re.search(_LINK, text[start:at])
        looks = (is_distinctive(word) and (stated or not is_name(word))) or (word.isdigit() and len(word) > 3)
        alone = stated and re.compile(_CLAUSE_END).match(text[at + len(word) : end].rstrip("!"))
        if looks or (worded and alone and len(word) > 3 and not re.fullmatch(_DESCRIPTION, word)):
            yield at, at + len(word)
            return
