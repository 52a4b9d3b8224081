"""Config problems that no single key shows. Each check yields its complaints, so that all are reported at once."""

import json
import re
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import pulumi
from packaging.requirements import InvalidRequirement, Requirement

from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR
from agentcore_memory.schemas.records import INDEXED_KEYS
from components.config import catalog, plugin, schema
from components.config.keys import ACCESS, MODEL_ID, Grant, Keys
from components.iam.permissions import Access
from components.iam.reach import grant_problems, group_problems
from processor.profile import Profile
from processor.settings import BUILT_IN, Learning, Settings

MAX_INDEXED_KEYS = 10
MAX_PROMPT_CHARACTERS = 30_000
MAX_PROFILE_CHARACTERS = 25_000
_GEOGRAPHIES = {
    "us": r"us-(?!gov).*|ca-.*",
    "us-gov": r"us-gov-.*",
    "eu": r"eu-.*",
    "apac": r"ap-.*",
    "jp": r"ap-northeast-[13]",
    "au": r"ap-southeast-[246]",
    "ca": r"ca-.*",
}
_TAG = r"[a-zA-Z0-9\s._:/=+@-]"
_NAMESPACE = re.compile(
    r"/(?:(?:[\w-]+|\{memoryStrategyId\})/)*\{actorId\}/(?:[\w-]+/)*(?:\{sessionId\}/(?:[\w-]+/)*)?", re.ASCII
)


def providers(config: Mapping[str, Any]) -> Iterator[str]:
    """aws-native reads none of aws's settings, so the two could quietly deploy to different places."""
    for setting in ("region", "profile"):
        classic, native = config.get(f"aws:{setting}"), config.get(f"aws-native:{setting}")
        if classic != native:
            yield (
                f"aws:{setting} is {classic or 'not set'} and aws-native:{setting} is {native or 'not set'}; "
                f"set both to the same {setting}"
            )
    classic, native = _assumed_account(config, "aws"), _assumed_account(config, "aws-native")
    if classic != native:
        yield (
            f"aws assumes a role in {classic or 'no account'} and aws-native in {native or 'no account'}; "
            "set aws:assumeRoles and aws-native:assumeRole to roles in one account"
        )


def _assumed_account(config: Mapping[str, Any], provider: str) -> str | None:
    """That of the last role in the chain."""
    roles = json.dumps(config.get(f"{provider}:assumeRoles") or config.get(f"{provider}:assumeRole"))
    return next(reversed(re.findall(r":iam::(\d{12}):role/", roles)), None)


def in_region(config: Keys, region: str) -> Iterator[str]:
    models = {f"strategyModels.{name}": model for name, model in config.strategy_models.items()}
    for name, model in (({"modelId": config.model_id} if _calls_the_model(config) else {}) | models).items():
        geography = model.partition(".")[0]
        if geography in _GEOGRAPHIES and not re.fullmatch(_GEOGRAPHIES[geography], region):
            local = next(
                (f"{g}. or global." for g, regions in _GEOGRAPHIES.items() if re.fullmatch(regions, region)), "global."
            )
            yield f"{name} is {model}, a profile for another geography than {region}; use one that starts with {local}"
    yield from arns_in_region(vars(config), region)


def _calls_the_model(config: Keys) -> bool:
    prompted = (
        name
        for name, stock in catalog.STOCK.items()
        if name in config.managed_strategies and (stock.has_prompts or config.prompts.get(name))
    )
    return config.extractor == "bedrock" or bool({*prompted} - {*config.built_in_strategies, *config.strategy_models})


def arns_in_region(values: Mapping[str, Any], region: str) -> Iterator[str]:
    for name, attribute in {
        "kmsKeyArn": "kms_key_arn",
        "streamArn": "stream_arn",
        "alarmTopicArn": "alarm_topic_arn",
        "importMemoryArn": "import_memory_arn",
    }.items():
        if isinstance(arn := values.get(attribute), str) and (found := arn.split(":")[3:4]) and found != [region]:
            yield f"{name} is in {found[0]} and the stack is in {region}; they must be in the same region"


def across_keys(config: Keys) -> Iterator[str]:
    words = yield from _profile(config)
    yield from _prompts(config, words)
    yield from _namespaces(config)
    yield from _extractor(config)
    yield from _learning(config)
    yield from _adoption(config)
    yield from _grants(config)
    yield from group_problems(config.groups, config.flat_actor_ids)
    if bool(config.api_issuer) != bool(config.api_audience):
        yield "the API needs both apiIssuer and apiAudience; set the other, or neither"
    for group in config.groups if config.api_issuer else ():
        if not re.fullmatch(r"[a-zA-Z0-9](?:_?[a-zA-Z0-9-])*", group):
            yield f"groups has {group!r}; with the API, each tenant has its own of a name, of letters, digits, - and _"
    if config.batch_size > 10 and not config.batch_window_seconds:
        yield f"batchSize is {config.batch_size}; above 10, Lambda needs a batchWindowSeconds of at least 1"
    for name, value in config.tags.items():
        if not (re.fullmatch(_TAG + "{1,128}", name) and re.fullmatch(_TAG + "{0,256}", value)):
            yield f"tags has {name!r}: {value!r}; AgentCore allows only letters, digits, spaces and ._:/=+@- in a tag"


def _prompts(config: Keys, words: Mapping[str, str]) -> Iterator[str]:
    for name, stock in catalog.STOCK.items():
        files, model = config.prompts.get(name, {}), config.strategy_models.get(name)
        if (files or model) and (name in config.built_in_strategies or name not in config.managed_strategies):
            yield f"{name} has a prompt or model of its own, but is built in or does not run; drop one or the other"
        elif model and not (files or stock.has_prompts):
            yield f"strategyModels.{name} needs prompts.{name} too: AgentCore takes a model only with a prompt"
        if model and not re.fullmatch(MODEL_ID, model):
            yield f"strategyModels.{name} is {model!r}; it must be the id of a Bedrock model or inference profile"
        for step, file in files.items():
            if step not in stock.kind.steps:
                yield f"prompts.{name} names the step {step!r}; choose from {', '.join(stock.kind.steps)}"
            try:
                size = len(catalog.read_prompt(Path(file), words))
            except (OSError, UnicodeDecodeError):
                yield f"prompts.{name}.{step} is {file!r}, which is not a readable UTF-8 file in the project"
            else:
                if not 1 <= size <= MAX_PROMPT_CHARACTERS:
                    yield f"prompts.{name}.{step} has {size} characters; AgentCore allows 1 to {MAX_PROMPT_CHARACTERS}"


def _namespaces(config: Keys) -> Iterator[str]:
    for name, template in config.namespaces.items():
        per_session = "{sessionId}" in catalog.NAMESPACES.get(name, "")
        ours = name in (PROCESSOR, EDGES, PASSAGES)
        if not _NAMESPACE.fullmatch(template):
            yield (
                f"namespaces.{name} is {template!r}; write it like /team/{{actorId}}/, with both slashes and the actor"
            )
        elif per_session and "{sessionId}" not in template:
            yield f"namespaces.{name} is {template!r}; it needs {{sessionId}}/ after the actor"
        elif ours and template.count("{") > 1:
            yield f"namespaces.{name} is {template!r}; the processor fills in only {{actorId}}"
    roots = {name: config.namespace(name).partition("{actorId}")[0] for name in catalog.NAMESPACES}
    for name in config.namespaces.keys() & roots.keys():
        for other, root in roots.items():
            nested = root.startswith(roots[name]) or roots[name].startswith(root)
            if other != name and nested and not root == roots[name] != root.replace("{memoryStrategyId}", ""):
                yield (
                    f"namespaces.{name} starts with {roots[name]} and {other} with {root}; an actor id with a "
                    "slash could reach from one into the other, so give each its own start"
                )


def _extractor(config: Keys) -> Iterator[str]:
    for requirement in config.extractor_requirements:
        try:
            Requirement(requirement)
        except InvalidRequirement:
            yield f"extractorRequirements has {requirement!r}; write each like httpx==0.28.1"
    for name in config.extractor_environment:
        taken = name.lower() in Settings.__struct_fields__ + Learning.__struct_fields__ or name.startswith(
            ("AWS_", "LAMBDA_")
        )
        if taken or not re.fullmatch(r"[a-zA-Z]\w+", name, re.ASCII):
            yield f"extractorEnvironment has {name!r}, which is reserved or not a variable's name; choose another"
    if any(not {"Action", "Resource"} <= statement.keys() for statement in config.extractor_permissions):
        yield "extractorPermissions has a statement without an Action or a Resource; give each both"
    if config.extractor not in BUILT_IN and ":" in config.extractor:
        yield from plugin.problems(config.extractor)


def _profile(config: Keys) -> Generator[str, None, dict[str, str]]:
    """Returns its words for prompts."""
    for name, file in (("profile", None), ("vocabularyFile", config.vocabulary_file)):
        try:
            words = catalog.prompt_words(Profile.load(config.profile, file))
        except (OSError, ValueError) as error:
            yield f"{name} is {file or config.profile!r}, which cannot be used: {error}"
            return {}
    if (size := sum(map(len, words.values()))) > MAX_PROFILE_CHARACTERS:
        yield f"profile puts {size} characters into prompts, which have room for {MAX_PROFILE_CHARACTERS}; shorten it"
    return words


def _learning(config: Keys) -> Iterator[str]:
    for number, pattern in enumerate(config.redact_patterns, 1):
        try:
            if re.compile(pattern).search(""):
                yield f"redactPatterns has {pattern!r}, which matches empty text; make it match a character or more"
        except (re.error, OverflowError, RecursionError) as error:
            yield f"pattern {number} of redactPatterns is not a regular expression: {error}"
    if config.extractor == "classifier" and config.processor_memory_mb < 512:
        yield f"processorMemoryMb is {config.processor_memory_mb}; classifier needs at least 512"
    if config.classifier_model != "english" and config.extractor != "classifier":
        yield f"classifierModel is {config.classifier_model}, and extractor is {config.extractor}; set it to classifier"
    if config.extractor == "openai":
        for name, value in {"openaiUrl": config.openai_url, "openaiModel": config.openai_model}.items():
            if not value:
                yield f"extractor is openai, which needs {name}; set it"


def _adoption(config: Keys) -> Iterator[str]:
    if config.import_memory_arn:
        adopted = config.import_memory_arn.rpartition("/")[2].rpartition("-")[0]
        if adopted != config.name_for(pulumi.get_stack()):
            yield (
                f"importMemoryArn names the Memory {adopted!r} and memoryName is {config.memory_name or 'not set'}; "
                f"another name would replace it and lose its records, so set memoryName to {adopted!r}"
            )
    for name, kind in config.indexed_keys.items():
        kinds = [INDEXED_KEYS[name]] if name in INDEXED_KEYS else ["STRING", "STRINGLIST", "NUMBER"]
        if not re.fullmatch(_TAG + "{1,128}", name):
            yield f"indexedKeys has {name!r}; AgentCore allows up to 128 letters, digits, spaces and ._:/=+@-"
        elif kind not in kinds:
            yield f"indexedKeys.{name} is {kind!r}; it must be {' or '.join(kinds)}"
    if len(config.indexed_keys) > MAX_INDEXED_KEYS:
        yield f"indexedKeys has {len(config.indexed_keys)} keys; AgentCore allows {MAX_INDEXED_KEYS}"


def _grants(config: Keys) -> Iterator[str]:
    for name, grant in config.grants.items():
        if unknown := grant.keys() - Grant.__annotations__.keys():
            yield f"grants.{name} has {', '.join(sorted(unknown))}; a grant has {', '.join(Grant.__annotations__)}"
        elif wrong := set(grant["access"]) - set(ACCESS):
            yield f"grants.{name}.access names {', '.join(sorted(wrong))}; choose from {', '.join(ACCESS)}"
        else:
            access, actor = list(map(Access, grant["access"])), schema.with_placeholders(grant.get("actor"))
            problems = grant_problems(
                access,
                actor,
                grant.get("actorTag"),
                grant.get("groups", {}),
                config.flat_actor_ids,
                grant.get("tenant"),
            )
            yield from (f"grants.{name}: {problem}" for problem in problems)
