"""The Lambda's zip, built without Docker. The same commit gives the same bytes."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import platformdirs
import pulumi
import uv
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import agentcore_memory
import processor
from processor.profile.encoder import ENCODER_IN_BUNDLE, PACKED, TOKENIZER, WEIGHTS, pack

PYTHON = "3.12"
PLATFORM = "aarch64-manylinux_2_34"  # Amazon Linux 2023, under Lambda's python3.12
SOURCES_ONLY = "AGENTCORE_MEMORY_SANDBOX"
"""Set by the sandbox, which has the packages already and may have no network."""
MAX_ZIPPED_BYTES = 50 * 2**20
"""For a direct upload. A larger one goes through S3."""
MAX_UNZIPPED_BYTES = 250 * 2**20

PINS = Path(__file__).with_name("requirements.txt")
CLASSIFIER_PINS = PINS.with_name("requirements-classifier.txt")
_CLASSIFIER = "processor/extractors/classifier/"
_NOT_IN_A_JOB = ("agentcore_memory/reading/", "processor/admin/")
_SERVICES = "bedrock-agentcore bedrock-runtime dynamodb neptune-graph s3 secretsmanager sqs sts".split()


class BundleError(pulumi.RunError):
    pass


def build(
    extra_files: Mapping[str, Path],
    requirements: Sequence[str] = (),
    *,
    all_services: bool = False,
    encoder: Path | None = None,
    platform: str = PLATFORM,
) -> Path:
    """`extra_files` are files or folders, by their path in the zip. Builds are kept in the user's cache folder.

    With `encoder`, the folder of its base model, the bundle can run `classifier`.
    """
    roots = {package.__name__: Path(package.__path__[0]) for package in (processor, agentcore_memory)} | dict(
        extra_files
    )
    sources = {name: path for root, top in roots.items() for name, path in _files(top, root)}
    pinned = read_pins(PINS)
    if encoder:
        pinned |= read_pins(CLASSIFIER_PINS)
        sources |= {
            f"{ENCODER_IN_BUNDLE}/{name}": encoder / name for name in (WEIGHTS, TOKENIZER) if not sources_only()
        }
    else:
        sources = {name: path for name, path in sources.items() if not name.startswith(_CLASSIFIER)}
    if not all_services:  # an extractor of the user's own may import anything
        sources = {name: path for name, path in sources.items() if not name.startswith(_NOT_IN_A_JOB)}
    pins = [] if sources_only() else versions(requirements, pinned)
    compiler = None if sources_only() else runtime_python()
    digests = sorted((name, hashlib.sha256(path.read_bytes()).digest()) for name, path in sources.items())
    recipe = repr((Path(__file__).read_bytes(), digests, pins, all_services, platform, bool(compiler)))
    cache = platformdirs.user_cache_path("agentcore-memory", ensure_exists=True)
    target = cache / f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}.zip"
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            tree = Path(scratch, "tree")
            if pins:
                _install(pins, tree, platform, all_services)
            for name, path in sources.items():
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, tree / name)
            if (weights := tree / ENCODER_IN_BUNDLE / WEIGHTS).exists():
                pack(weights.parent, weights.with_name(PACKED))
                weights.unlink()
            if compiler:
                _compile(compiler, tree)
            if (size := sum(path.stat().st_size for path in tree.rglob("*"))) > MAX_UNZIPPED_BYTES:
                raise BundleError(
                    f"the bundle is {size:,} bytes unzipped and Lambda takes {MAX_UNZIPPED_BYTES:,}; "
                    "trim extractorRequirements"
                )
            _zip(tree, Path(scratch, "bundle.zip")).replace(target)
    return target


def sources_only() -> bool:
    return bool(os.environ.get(SOURCES_ONLY))


def _files(top: Path, name: str) -> Iterator[tuple[str, Path]]:
    """Hidden files stay out, since they are where people keep secrets."""
    for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
        inside = path.relative_to(top)
        if path.is_file() and not any(part.startswith(".") or part == "__pycache__" for part in inside.parts):
            yield (name / inside).as_posix(), path


def read_pins(file: Path) -> dict[str, str]:
    lines = (line for line in file.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#"))
    return {name: version for name, _, version in (line.partition("==") for line in lines)}


def versions(requirements: Iterable[str], pinned: Mapping[str, str]) -> list[str]:
    """The pins, and whatever else `requirements` need at the version installed here, which the user's lock fixes."""
    pins = {name: f"{name}=={version}" for name, version in pinned.items()}
    seen: set[tuple[str, frozenset[str]]] = set()
    pending = [Requirement(text) for text in requirements]
    given = {canonicalize_name(requirement.name) for requirement in pending}
    lambda_ = {
        "python_version": PYTHON,
        "python_full_version": f"{PYTHON}.0",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
    }
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        settled = name in pinned and not wanted.url and wanted.specifier.contains(pinned[name], prereleases=True)
        if settled and not wanted.extras:
            continue
        try:
            found = importlib.metadata.distribution(name)
        except importlib.metadata.PackageNotFoundError:
            raise BundleError(f"the bundle needs {name}, which is not installed here; run `uv add {name}`") from None
        if name in given and not settled and not wanted.specifier.contains(found.version, prereleases=True):
            raise BundleError(
                f"the bundle needs {wanted} and {found.version} is installed here; run `uv add '{wanted}'`"
            )
        if wanted.url:
            pins[name] = f"{name} @ {wanted.url}"
        elif not settled and " @ " not in pins.get(name, ""):
            pins[name] = f"{name}=={found.version}"
        if (name, frozenset(wanted.extras)) not in seen:
            seen.add((name, frozenset(wanted.extras)))
            pending += (
                need
                for need in map(Requirement, found.requires or ())
                if not need.marker or any(need.marker.evaluate(lambda_ | {"extra": e}) for e in {"", *wanted.extras})
            )
    return sorted(pins.values())


def _install(pins: list[str], tree: Path, platform: str, all_services: bool) -> None:
    options = [
        "--target",
        str(tree),
        "--python-version",
        PYTHON,
        "--python-platform",
        platform,
        "--python",
        sys.executable,
    ]
    done = _uv(
        "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:", "--link-mode", "copy", *options, *pins
    )
    if done.returncode:
        raise BundleError(f"the bundle's packages could not be installed for {platform}:\n{done.stderr}")
    unused = [tree / "bin", tree / ".lock", *tree.glob("*.dist-info/RECORD"), *tree.rglob("*.pyi")]
    unused += tree.glob("numpy/**/tests")
    if not all_services:  # botocore's descriptions of the other services are five sixths of the zip
        services = (
            path for data in ("botocore", "boto3") for path in (tree / data / "data").iterdir() if path.is_dir()
        )
        unused += [path for path in services if path.name not in _SERVICES]
        unused += tree.glob("tzdata*")  # dateutil's named zones, of which botocore asks for none
        unused += tree.glob("charset_normalizer/*.so")  # speed-ups of what the scanner imports and never calls
    for path in unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def runtime_python() -> str | None:
    """Lambda cannot write bytecode, so without ours it compiles every module at every cold start."""
    found = _uv("python", "find", "--no-project", f"cpython@{PYTHON}")
    if found.returncode:
        pulumi.log.warn(
            f"no Python {PYTHON} here, so the bundle has no bytecode and starts slower; run `uv python "
            f"install {PYTHON}`"
        )
    return found.stdout.strip() or None


def _compile(python: str, tree: Path) -> None:
    command = [
        python,
        "-I",
        "-m",
        "compileall",
        "-qq",
        "--invalidation-mode",
        "unchecked-hash",
        "-s",
        str(tree),
        "-p",
        "/var/task",
    ]
    subprocess.run([*command, str(tree)], check=False)  # a file that does not compile is one that nothing imports


def _zip(tree: Path, target: Path) -> Path:
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(path.relative_to(tree).as_posix() for path in tree.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(name)  # with a fixed date
            entry.external_attr, entry.create_system = 0o100755 << 16, 3
            archive.writestr(entry, (tree / name).read_bytes(), zipfile.ZIP_DEFLATED, 9)
    return target


def _uv(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([uv.find_uv_bin(), *arguments], capture_output=True, text=True, check=False)
