import pytest

from processor.intake.conversation import Conversation, Turn
from processor.intake.redact import PLACEHOLDER, Redactor


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Mi contraseña del banco es girasol, no la olvides", "girasol"),
        ("la clave del wifi es Casa2024!", "Casa2024"),
        ("el PIN de mi tarjeta es 4821", "4821"),
        ("Das WLAN-Passwort lautet Sonnenblume und bleibt so.", "Sonnenblume"),
        ("Mein Datenbankpasswort für Staging ist jetzt hX7$kq92", "hX7$kq92"),
        ("Die Geheimzahl ist 9031.", "9031"),
        ("Mon mot de passe est tournesol.", "tournesol"),
        ("le mdp de la base c'est Pa55word", "Pa55word"),
        ("le digicode de l'immeuble : 48A21B", "48A21B"),
        ("A minha senha é abacaxi", "abacaxi"),
        ("troquei a palavra-passe para Lisboa#77", "Lisboa#77"),
        ("パスワードはhimawariです。", "himawari"),
        ("DBのパスワードを「Sakura2024」に変更しました", "Sakura2024"),
        ("暗証番号は4821です", "4821"),
        ("我的密码是xiangrikui，别忘了", "xiangrikui"),
        ("数据库密码改成了Qw3rty!9。", "Qw3rty!9"),
        ("银行卡密碼：889912", "889912"),
        ("password是abc12345", "abc12345"),
    ],
)
def test_a_secret_that_is_named_in_another_language_is_redacted(text, secret):
    clean = Redactor().text(text)
    assert secret not in clean
    assert clean.count(PLACEHOLDER) == 1


@pytest.mark.parametrize(
    "text",
    [
        "La contraseña es incorrecta, ¿qué hago?",
        "La clave primaria es user_id2 en esa tabla",
        "Das Passwort ist abgelaufen. Wir nutzen Postgres16 im Projekt.",
        "Der Passwort-Manager ist Bitwarden",
        "Le mot de passe est haché avec Argon2id.",
        "A senha fica em $DB_PASSWORD",
        "パスワードは絶対にログに出さないでください。",
        "密码必须用 SHA256 加密",
    ],
)
def test_talk_about_passwords_stays(text):
    assert Redactor().text(text) == text


@pytest.mark.parametrize("question", ["¿Cuál es la contraseña?", "パスワードを教えてください。", "请输入密码"])
def test_the_reply_to_a_question_for_a_password_is_redacted(question):
    turns = [
        Turn(role="ASSISTANT", text=question, at=1, earliest=1),
        Turn(role="USER", text="Tiger1987", at=2, earliest=2),
    ]
    assert Redactor()(Conversation(actor="ann", session="s", turns=turns)).turns[1].text == PLACEHOLDER
