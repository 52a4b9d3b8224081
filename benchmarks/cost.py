"""Estimates of a month's bill, from measured counts, list prices and an assumed conversation. See docs/cost.md."""

from benchmarks.counts import Prompt, Usage

VOLUMES = (1_000, 100_000, 10_000_000)

# Dollars, in us-east-1.
OWN_RECORD, BUILT_IN_RECORD, RETRIEVAL = 0.25 / 1e3, 0.75 / 1e3, 0.50 / 1e3
EVENT = 1.00 * 12 / 2**20  # $1 a GB, and an event is billed as at least 12 KB
INPUT_TOKEN, OUTPUT_TOKEN = 1.10 / 1e6, 5.50 / 1e6
READ_UNIT, WRITE_UNIT = 0.125 / 1e6, 0.625 / 1e6
DELIVERY = 5 / 1e6 + 0.4 / 1e6 + 0.5 / 1e6 + 3 * 0.4 / 1e6  # S3's put and get, SNS, and three calls on SQS
LAMBDA_SECOND = 0.5 * 0.0000133334  # 512 MB on arm64

# One conversation, assumed.
MESSAGES, JOBS, TOKENS_A_JOB, ANSWER_TOKENS = 20, 2, 2000, 150
OWN_RECORDS, MANAGED_RECORDS = 0.5, 3
RULES_SECONDS, MODEL_SECONDS = 0.3, 3
MANAGED_CALLS_A_JOB, MANAGED_PROMPT_TOKENS = 6, 1500
CHARACTERS_A_TOKEN = 4


def requests(usage: Usage) -> float:
    """What one job's calls on the ledger and on AgentCore cost, if a list is billed as a retrieval."""
    return usage.read_units * READ_UNIT + usage.write_units * WRITE_UNIT + usage.lists * RETRIEVAL


def components(usage: Usage, prompt: Prompt) -> dict[str, float]:
    """For one conversation. The prompt is counted with half of its bound on what is known."""
    ours = (prompt.instruction_characters + prompt.known_characters / 2) / CHARACTERS_A_TOKEN
    return {
        "Events": MESSAGES * EVENT,
        "Retrievals, for each namespace": RETRIEVAL,
        "Processor's records": OWN_RECORDS * OWN_RECORD,
        "Ledger": JOBS * requests(usage),
        "S3, SNS, SQS": JOBS * DELIVERY,
        "Lambda, `rules`": JOBS * RULES_SECONDS * LAMBDA_SECOND,
        "Lambda, `bedrock`": JOBS * MODEL_SECONDS * LAMBDA_SECOND,
        "Model, `bedrock`": JOBS * _model_call(ours),
        "Managed records, built in": MANAGED_RECORDS * BUILT_IN_RECORD,
        "Managed records, our prompts": (MANAGED_RECORDS - 1) * OWN_RECORD + BUILT_IN_RECORD,
        "Managed model calls, our prompts": JOBS * MANAGED_CALLS_A_JOB * _model_call(MANAGED_PROMPT_TOKENS),
    }


def setups(part: dict[str, float]) -> dict[str, float]:
    """Each with one retrieval for each namespace that it fills."""
    processor = part["Events"] + part["Processor's records"] + part["Ledger"] + part["S3, SNS, SQS"] + 2 * RETRIEVAL
    rules = processor + part["Lambda, `rules`"]
    bedrock = processor + part["Lambda, `bedrock`"] + part["Model, `bedrock`"]
    built_in = part["Managed records, built in"] + 5 * RETRIEVAL
    prompted = part["Managed records, our prompts"] + part["Managed model calls, our prompts"] + 5 * RETRIEVAL
    return {
        "The four built-in strategies, without this project": part["Events"] + built_in,
        "`rules` alone": rules,
        "`bedrock` alone": bedrock,
        "`rules` and the four, built in": rules + built_in,
        "`rules` and the four, our prompts (the dev stack)": rules + prompted,
        "`bedrock` and the four, our prompts (the prod stack)": bedrock + prompted,
    }


def table(costs: dict[str, float]) -> list[list[str]]:
    return [[name, *(_dollars(cost * volume) for volume in VOLUMES)] for name, cost in costs.items()]


def _model_call(prompt_tokens: float) -> float:
    return (prompt_tokens + TOKENS_A_JOB) * INPUT_TOKEN + ANSWER_TOKENS * OUTPUT_TOKEN


def _dollars(amount: float) -> str:
    """To two figures, which is more than the assumptions deserve."""
    rounded = float(f"{amount:.2g}")
    return "under $0.01" if rounded < 0.01 else f"${rounded:,.{2 if rounded < 10 else 0}f}"
