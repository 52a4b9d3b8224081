"""Secrets out, ordinary values in."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from processor.intake.conversation import Conversation, Turn
from processor.intake.redact import PLACEHOLDER, Redactor
from tests.support.memory import ledger_bodies, metric, remembered, tell
from tests.support.processes import memctl

redact = Redactor().text

# Put together here, so that no scanner takes this file for a leak.
HEX = "9f8a2c41d07be356" * 2
RANDOM = "q7Zp2LxV9mKc4RtB8nWd1YfH6sJg3AeU5oXi"
SECRETS = [
    ("My key is {}.", "AKIA" + "Q3EGUWT5ZKXM7PLD"),
    ("aws_secret_access_key = {}", RANDOM + "/aB3"),
    ("Push with {} please", "ghp" + "_" + RANDOM),
    ("Slack has {} now", "xoxb" + "-1234567890-1234567890123-abcdefghijklmnopqrstuvwx"),
    ("Bill with {}", "sk_" + "live_" + RANDOM[:24].lower()),
    ("Send Bearer {}", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiJhbm4ifQ." + RANDOM),
    ("Connect to postgres://app:{}@db.internal/main", "plainword"),
    ("The password is {}", "swordfish"),
    ("The password for the staging database is {}.", "Tr0ub4dor&3"),
    ("password: \t  {}", "swordfish"),
    ("My  password\xa0is  {}", "swordfish"),
    ("The password is:\n{}", "hunter2x"),
    ("The db password, by the way, is {}", "swordfish"),
    ("The password's {}", "hunter2x"),
    ("pw - {}", "hunter2x"),
    ("The creds are admin:{}", "hunter2x"),
    ("Log in with admin / {}", "hunter2x"),
    ("My passphrase is purple monkey {}.", "dishwasher"),
    ("Use {} as the admin password", "hunter2!x"),
    ("Run mysql --password={} daily", "letmein"),
    ("パスワードは {} です", "sakura2024"),
    ("-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "short"),
    ("mysql -u root -p{} shop", "S3cretPw9"),
    ("docker login -u ci -p {} registry.example.com", "letmein"),
    ("sshpass -p '{}' ssh build", "two words"),
    ("redis-cli -h cache -a {} ping", "letmein"),
    ("echo {} | docker login --password-stdin", "letmein"),
    ("curl -u ann:{} https://example.com", "letmein"),
    ("keytool -list -storepass {}", "changeit9"),
    ("aws configure set aws_secret_access_key {}", HEX),
    ("export DB_PASS={}", "letmein"),
    ("REDIS_PASS={}", "letmein"),
    ("REDIS_AUTH={}", "letmein"),
    ("SECRET_KEY_BASE={}", HEX),
    ("DB_PASSWORD={}", "$ecr3tPw"),
    ("DB_PASSWORD={}", "Summer.2024"),
    ("Server=db;User Id=sa;Password={};Encrypt=true", "letmein"),
    ('the config has "clientSecret": "{}"', "plainword"),
    ("- name: DB_PASSWORD\n  value: {}", "letmein"),
    ("define('DB_PASSWORD', '{}');", "letmein"),
    ("CREATE USER app IDENTIFIED BY '{}'", "letmein"),
    ("<password>{}</password>", "letmein"),
    ('requests.get(url, auth=("ann", "{}"))', "letmein"),
    ("my key is {}", HEX),
    ("the key is {}", "kqwe7zmxnb2plokj5uhyg"),
    ("p/w for the share is {}", "hunter2x"),
    ("blog login, author / {}", "hunter2x"),
    ("setup key: {}", "QWJD BRYS AKCM GSMA"),
    ("for the security question, my answer is {}", "Biscuit"),
    ("DBPASS={}", "letmein"),
    ("npm config set //registry.example.com/:_authToken {}", HEX),
    ("https://api.example.com/weather?q=Oslo&appid={}", HEX),
    ("app password {} for the printer", "qwjd brys akcm gsma"),
    ("wifi password {}", "swordfish"),
    ("the test account is ann@example.com / {}", "hunter2x"),
    ("creds ann:{}", "hunter2x"),
    ("bike lock combination {}", "4821"),
    ("the code they texted me is {}", "482193"),
    ("mastercard {}", "5412 7534 1234 5678 exp 1/28"),
    ("wire it to account {}", "4455667788"),
    ("my PAN is {}", "ABCDE1234F"),
    ("call it with key {} please", HEX),
    ("Here is the Datadog API key. Keep it safe: {}", HEX),
    ("the heroku token is {}", "123e4567-e89b-12d3-a456-426614174000"),
    ("X-Api-Key: {}", HEX),
    ("Authorization: Basic {}", "YW5uOmxldG1laW4="),
    ("Cookie: session={}", HEX),
    ("user ann password {}", "swordfish"),
    ("I changed the wifi password to {}", "blue-kettle-42"),
    ("I changed my password to {}.", "swordfish"),
    ("the password is {}", "correct-horse-battery"),
    ("the password is {} can you log in", "swordfish"),
    ("the password is {}.", "correct horse battery staple"),
    ("wifi pass is {}", "swordfish"),
    ("ssh in as root / {}", "hunter2x"),
    ("use {} as the password", "swordfish"),
    ("the shared secret is {}", "swordfish"),
    ("the wifi key is {}", "swordfish"),
    ("machine example.com login ann password {}", "swordfish"),
    ("the zip is protected with {}", "Tulip4488"),
    ("mon mot de passe est {}", "soleil2024"),
    ("try {} on the old box", "Wint3r!Elk"),
    ("my gmail app password is {}", "abcd efgh ijkl mnop"),
    ("My PIN code is {}", "4821"),
    ("the code for the garage is {}", "4821"),
    ("the 2FA seed is {}", "JBSWY3DPEHPK3PXP"),
    ("otpauth://totp/Shop:ann?secret={}&issuer=Shop", "JBSWY3DPEHPK3PXP"),
    ("my backup codes are {}", "3a341-c9da3, 77b1e-00c2f"),
    ("my seed phrase is {}", " ".join(["apple", "river", "stone"] * 4)),
    ("git clone https://{}@github.com/acme/shop", HEX),
    ("Sentry is at https://{}@o12.ingest.sentry.io/42", HEX),
    ("amqp://app:{}@queue.internal/main", "a/b@c9"),
    ("post to https://hooks.slack" + ".com/services/{}", "T0000/B0000/" + RANDOM[:24]),
    ("Pay with {}.", "4242 4242 4242 4242, exp 12/29, CVV 123"),
    ("Pay with {}", "378282246310005"),
    ("my visa is {}", "4242-4242-4242-4242"),
    ("the three digits on the back are {}", "123"),
    ("the cvv is {}", "123"),
    ("Send it to {} and tell me", "DE89 3704 0044 0532 0130 00"),
    ("send it to {} when done", "be68539007547034"),
    ("sort code 20-00-00 account {}", "55779911"),
    ("my account number is {}", "000123456789"),
    ("It's {}.", "536-22-1847"),
    ("my social security number is {}", "536221847"),
    ("NI is {}", "AB 12 34 56 C"),
    ("my passport number is {}", "X1234567"),
    ("it is {}", "529.982.247-25"),
    ("it is {}", "12345678Z"),
    ("it is {}", "11010519491231002X"),
]
ORDINARY = [
    "We pin Python 3.12.1 and v20.11.0-rc.2.",
    "Revert 9fceb02d0ae598e95dc970b74767f19372d61af8 on main.",
    "The token bug came with commit 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "The auth fix is in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "payments-platform-reconciliation-worker calls AbstractSingletonProxyFactoryBean.",
    "The password is hashed, and the token limit is 4096.",
    "Our credentials are stored in Vault. Log in with SSO/OAuth, and a token's lifetime is short.",
    "The trace id is 123e4567-e89b-12d3-a456-426614174000.",
    "See src/main/java/com/example/OrderServiceImpl2.java for it.",
    "auth-service sends the token to PostgreSQL",
    "auth-service sends the token to Route53 and the password to Keycloak.",
    "Send the password to Priya.",
    "Use basic Python3 syntax, and pass --python=3.12 with max_token=4096.",
    "Always pass Record2 to it, and pass -Xmx512m.",
    "Set GH_TOKEN=$GITHUB_TOKEN, DB_PASSWORD=${DB_PASSWORD} and PASSWORD_FILE=/run/secrets/db.",
    'password = os.environ["DB_PASSWORD"]',
    "token = getToken(user)",
    "token = accessToken",
    "The partition key is TENANT#4f9a2c41d07be356, and the cache key is user:42:v2.",
    "PARTITION_KEY=tenant42",
    "The secret is arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Ab3xYz",
    "The role is ShopStack-HandlerServiceRoleFCDC14AE-1X9QZ7K2LMB4T",
    "The role is ShopStack-ApiFnServiceRoleD18AAE0E-xK3mP9qRt2Vw",
    "The plan is at https://docs.google.com/document/d/1" + RANDOM + "/edit",
    "The KMS key is 1234abcd-12ab-34cd-56ef-1234567890ab.",
    "My public key is ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + RANDOM + "/" + RANDOM,
    "My ssh key is ~/.ssh/id_ed25519, and the API key is in 1Password.",
    "Passwords use Argon2id, tokens are RS256, and the password is case-sensitive.",
    "The password manager is Bitwarden, and the password policy is NIST-800-63B.",
    "The secret is called stripe-prod-2, and the token is valid for 3600s.",
    "The secret is StripeKeyV2 in Secrets Manager.",
    "Login is on port 8443, and the login page is LoginForm2.",
    "docker run -p 8080:80 -u 1000:1000 shop@sha256:" + HEX * 2,
    "mysql -u root -p shop_v2",
    "Clone git@github.com:acme/shop.git or ssh://git@example.com:2222/shop.git",
    "See http://localhost:8080/users/ann@example.com",
    "Our AWS account is 123456789012, and the status code is 503.",
    "The order is 4242424242424241, placed at 1767225600000.",
    "Write to ann.lee@example.com or call +44 20 7946 0958.",
    "My passport is Brazilian, and my card is the one ending in 4242.",
    "The price is price_1" + RANDOM[:23],
    "auth runs on i-0abc123def4567890, and the login pod is login-7d9f8b6c5d-x2k4p.",
    'fetch(url, {credentials: "include"})',
    "Pin it to 2024, and wire the LED to pin 13.",
    "My login is jsmith42, and the key is Ctrl+Shift+F12.",
    "password: !secret mqtt_pw",
    "Set API_TOKEN=${API_TOKEN:?unset}, and run pg_dump --no-password at night.",
    "We serve Phi3.5-Vision-4B-Chat-Q5_K_S.gguf",
    "The commit with the token fix: 9fceb02d0ae5",
    "Call useGetV2UsersByIdQuery with the uid " + RANDOM[:28],
    "My visa is from 2024, and sin 0.5236 is a half.",
    "The secret is patience. The key is consistency.",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS)
def test_a_secret_is_removed_whole(sentence, secret):
    text = redact(sentence.format(secret))
    assert PLACEHOLDER in text
    assert not [part for part in secret.split() if part in text.replace(PLACEHOLDER, "")]


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_looks_like_a_secret_survives(text):
    assert redact(text) == text


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([form.format(secret) for form, secret in SECRETS] + ORDINARY), max_size=4),
    st.sampled_from([" ", "\n", ". "]),
)
def test_redacted_text_stays_as_it_is(parts, joint):
    once = redact(joint.join(parts))
    assert redact(once) == once


def spoken(*lines):
    turns = [Turn(role=role, text=text) for role, text in lines]
    return [turn.text for turn in Redactor()(Conversation(actor="ann", session="s", turns=turns)).turns]


def test_a_password_named_once_is_removed_wherever_it_stands():
    assert (
        spoken(("USER", "Always use hunter2x."), ("USER", "That password is hunter2x"))[0] == "Always use [REDACTED]."
    )


def test_a_plain_word_is_removed_only_where_it_is_the_password():
    assert spoken(("USER", "DB_PASS=postgres"), ("USER", "We use postgres."))[1] == "We use postgres."


@pytest.mark.parametrize(
    ("question", "reply", "left"),
    [
        ("What is the password?", "swordfish", PLACEHOLDER),
        ("Please enter your PIN.", "it's 4821", f"it's {PLACEHOLDER}"),
        ("What is your password manager?", "Dashlane", "Dashlane"),
        ("What is the port?", "4821", "4821"),
    ],
)
def test_a_reply_is_read_with_its_question(question, reply, left):
    assert spoken(("ASSISTANT", question), ("USER", reply))[1] == left


def test_addresses_and_patterns_go_by_config():
    text = "Mail ann.lee@example.com, +44 20 7946 0958 or (415) 555-0132 about EMP-00421 on 2027-03-01 at 10.0.0.12"
    left = Redactor(["emails", "phones"], [r"EMP-\d+", "[A-Z]{4}", "x*(?=Q)"]).text(text)
    assert left == "Mail [REDACTED], [REDACTED] or [REDACTED] about [REDACTED] on 2027-03-01 at 10.0.0.12"
    assert Redactor(patterns=["[A-Z]{4}"]).text(left) == left


@pytest.mark.slow
def test_the_config_reaches_the_processor():
    values = ["ann.lee@example.com", "7946 0958", "EMP-00421", "floor two"]
    texts = [f"mail is {values[0]}", f"phone is +44 20 {values[1]}", f"badge is {values[2]}", f"desk is on {values[3]}"]
    given = "\n".join(json.dumps({"actor": "ann", "text": f"Remember that my {text}."}) for text in texts)
    settings = ["--set", 'alsoRedact=["emails","phones"]', "--set", 'redactPatterns=["EMP-[0-9]+"]']
    printed = memctl("run", "-", "--json", *settings, given=given).stdout
    assert [value for value in values if value in printed] == ["floor two"]


def test_bad_config_names_its_key():
    with pytest.raises(ValueError, match="alsoRedact has 'names'"):
        Redactor(also=["names"])
    with pytest.raises(ValueError, match="redactPatterns has 'a\\('"):
        Redactor(patterns=["a("])


def test_no_secret_reaches_the_ledger_and_no_conversation_reaches_a_log(sandbox):
    tell(sandbox, "Always use tabs for Go, and the password is Tr0ub4dor&3.")
    assert remembered(sandbox) == ["tabs for Go"]
    stored = b"".join(ledger_bodies(sandbox)).decode()
    assert "Always use tabs" in stored
    assert "Tr0ub4dor" not in stored + json.dumps(sandbox.records() + sandbox.records(passages=True))
    assert (metric(sandbox, "Redactions"), metric(sandbox, "RecordsCreated")) == (1, 2)
    assert not [line for line in sandbox.logs if "tabs" in line or "Tr0ub4dor" in line]
