"""A name for each Memory of a program. AgentCore wants them unique in the account and region."""

import hashlib
import re
from weakref import WeakKeyDictionary

import pulumi

from components.config.keys import MAX_NAME_CHARACTERS
from components.target import Target

_owners: WeakKeyDictionary[object, dict[tuple[str, str, str], str]] = WeakKeyDictionary()
"""By the run's root resource, since one process can run several programs."""


def claim(owner: str, target: Target) -> str:
    """The first component without a `memoryName` gets the stack's default, and later ones add their own name.

    Under another language all do: there is no root resource here, and components arrive in any order.
    """
    config, root = target.config, pulumi.runtime.get_root_resource()
    owners = _owners.setdefault(root, {}) if root else {}

    def holder(name: str) -> str:
        return owners.setdefault((target.account, target.region, name), owner)

    name = config.name_for(pulumi.get_stack())
    if (not root or holder(name) != owner) and not (config.memory_name or config.import_memory_arn):
        name = f"{name}_{re.sub(r'[^a-zA-Z0-9]', '_', owner)}"
        if len(name) > MAX_NAME_CHARACTERS:
            name = f"{name[: MAX_NAME_CHARACTERS - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    if holder(name) != owner:
        raise pulumi.RunError(f"{holder(name)} and {owner} both name their Memory {name}; give one another memoryName")
    return name
