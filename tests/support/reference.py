"""Writes the config reference: `uv run python -m tests.support.reference > docs/config.md`."""

import json

from components import MemoryConfig
from components.config.schema import keys_of

OPENING = """# Stack config

Set a key with `pulumi config set messageTrigger 6`, or in `Pulumi.<stack>.yaml`:

```yaml
config:
  aws:region: us-east-1
  aws-native:region: us-east-1
  agentcore-memory:messageTrigger: 6
  agentcore-memory:builtInStrategies: [EngineeringEpisodes]
```

The two providers must agree on their region, their profile and the account of any role that they assume. Files are
named from the project's folder.

This page is generated from `components/config/keys.py`. After each key come any default, in bold, and what it allows.

"""


def item(key):
    default = "" if key.default in (None, [], {}) else json.dumps(key.default).replace('"', "").strip("[]")
    holder = {list: "a list of", dict: "a map from"}.get(key.shape, "")
    plain = {list: "a list", dict: "a map"}.get(key.shape, "")
    allowed = f"{holder} {key.rule.allowed}".strip() if key.rule.allowed else plain
    facts = "; ".join(filter(None, [default and f"**{default}**", allowed]))
    return f"- `{key.name}`{facts and f' ({facts})'}: {key.rule.about}\n"


def page():
    return OPENING + "".join(map(item, keys_of(MemoryConfig)))


if __name__ == "__main__":
    print(page(), end="")
