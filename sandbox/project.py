"""A Pulumi project on disk, and its config as the Pulumi CLI would hand it over."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

_PACKAGED = Path(__file__).with_name("stock")
STOCK = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent
"""The project that ships with the package: in the wheel, or the checkout itself."""


class ProgramError(Exception):
    """The project's config or program is at fault."""


@dataclass(frozen=True)
class Project:
    root: Path = STOCK

    @classmethod
    def find(cls, *, any_language: bool = False) -> Self:
        """The Python project around the working folder; otherwise the stock one."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "Pulumi.yaml").is_file() and (any_language or cls(folder).program.is_file()):
                return cls(folder)
        return cls()

    @property
    def label(self) -> str:
        """How a data folder names it. The stock project has none, since it moves with the installation."""
        return "" if self.root == STOCK else str(self.root)

    @property
    def main(self) -> Path:
        """A file or its folder."""
        return self.root / str(self.read("Pulumi.yaml").get("main") or "")

    @property
    def program(self) -> Path:
        return self.main if self.main.suffix == ".py" else self.main / "__main__.py"

    @property
    def name(self) -> str:
        if not re.fullmatch(r"\w[\w.-]*", name := str(self.read("Pulumi.yaml").get("name", ""))):
            raise ProgramError(f"the name in {self.root / 'Pulumi.yaml'} must be of letters, digits and _.-")
        return name

    @property
    def runtime(self) -> dict[str, Any]:
        """Its `name`, and any `options`."""
        runtime = self.read("Pulumi.yaml").get("runtime")
        return {"name": None} | runtime if isinstance(runtime, dict) else {"name": runtime}

    @property
    def stacks(self) -> list[str]:
        return sorted(path.stem.removeprefix("Pulumi.") for path in self._stack_folder.glob("Pulumi.*.yaml"))

    @property
    def _stack_folder(self) -> Path:
        return self.root / str(self.read("Pulumi.yaml").get("stackConfigDir") or "")

    def full_key(self, key: str) -> str:
        return key if ":" in key else f"{self.name}:{key}"

    def config(self, stack: str, overrides: Mapping[str, object] | None = None) -> dict[str, str]:
        """Every value as text, under its full name. An override of None removes a key."""
        declared = {
            key: entry.get("value", entry.get("default")) if isinstance(entry, dict) else entry
            for key, entry in self.keys("Pulumi.yaml").items()
        }
        values = dict[str, object]()
        for source in (declared, self.keys(f"Pulumi.{stack}.yaml"), overrides or {}):
            values |= {self.full_key(key): value for key, value in source.items()}
        return {key: _text(value) for key, value in values.items() if value is not None}

    def keys(self, file: str) -> dict[str, Any]:
        config = self.read(file).get("config") or {}
        if not isinstance(config, dict):
            raise ProgramError(f"config in {self.root / file} is not a map; write each key as `name: value`")
        return {str(key): value for key, value in config.items()}

    def read(self, file: str) -> dict[str, Any]:
        own = file == "Pulumi.yaml"
        try:
            content = yaml.safe_load(((self.root if own else self._stack_folder) / file).read_bytes()) or {}
        except FileNotFoundError:
            stacks = "" if own else f"; its stacks are: {', '.join(self.stacks) or 'none'}"
            raise ProgramError(f"there is no {file} in {self.root}{stacks}") from None
        except yaml.YAMLError as error:
            raise ProgramError(f"{self.root / file} is not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(content, dict):
            raise ProgramError(f"{self.root / file} is not a map; write each key as `name: value`")
        return content


def _text(value: object) -> str:
    value = without_secrets(value)
    return value if isinstance(value, str) else json.dumps(value, default=str)


def without_secrets(value: object) -> object:
    """The sandbox has no key to the project's secrets."""
    if isinstance(value, list):
        return list(map(without_secrets, value))
    if not isinstance(value, dict):
        return value
    return "secret" if value.keys() == {"secure"} else {key: without_secrets(inner) for key, inner in value.items()}
