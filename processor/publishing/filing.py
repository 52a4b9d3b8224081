"""A working copy's passages: adding each line once only, and striking sentences out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from processor.ledger.topics import Topic
from processor.publishing.working_copy import WorkingCopy
from processor.truth import passages
from processor.truth.observations import PASSAGE, Observation
from processor.truth.relearning import Rereading, touches


def admitted(copy: WorkingCopy, observations: Sequence[Observation]) -> list[Observation]:
    """What may still be stored of a job's lines and strikes. A key forgotten on the way takes its sentences along."""
    copy.read([PASSAGE])
    strikes = [seen for seen in observations if seen.strikes]
    for seen in copy.forgotten([s for s in observations if not s.of_passages and s.earliest > copy.erased_at]):
        strikes += passages.strikes_for([seen], seen.earliest, whole_key=False)
    lines = (seen for seen in observations if seen.speaker and seen.earliest > copy.erased_at)
    every = [*copy.topics[PASSAGE].observations, *strikes]
    return [*strikes, *(line for said in _by_session(lines) for line in passages.struck(said, every))]


def is_struck(copy: WorkingCopy, topic: Topic) -> bool:
    """Whether each of a key's erasures left a strike."""
    return not topic.erasures or topic.erasures <= {one.at for one in copy.topics[PASSAGE].observations}


def outside_old_erasures(copy: WorkingCopy, observations: Sequence[Observation]) -> list[Observation]:
    """A key that an earlier release forgot left no strikes. So its messages go whole, with replies."""
    copy.read([PASSAGE])
    copy.read_all()
    spans = [span for topic in copy.keys.values() if not is_struck(copy, topic) for span in topic.erased_spans]
    kept, gone = [], False
    for seen in observations:
        gone = touches(seen, spans) if seen.speaker == "user" else gone and bool(seen.speaker)
        kept += [] if gone else [seen]
    return kept


def file(copy: WorkingCopy, observations: Sequence[Observation], rereading: Rereading | None = None) -> set[str]:
    """Returns the ids of the passages that must be published for the job to be done."""
    kept = admitted(copy, observations)
    touched = strike_out(copy, strikes) if (strikes := [seen for seen in kept if seen.strikes]) else set()
    for lines in _by_session(seen for seen in kept if seen.speaker):
        near = copy.read_passages_near(lines)
        held = {line: id_ for id_ in near for line in copy.topics[id_].observations}
        same = passages.matched(lines, held)
        if rereading:  # what differs now, as after a change to redaction, takes the place of the old reading
            same = {line: old for line, old in same.items() if line.message == old.message or not old.whole}
            outdated = {old for old in held.keys() - same.values() if old.whole and rereading.spans(old)}
            for id_ in {held[old] for old in outdated}:
                copy.put(id_, set(copy.topics[id_].observations) - outdated)
        new = passages.grouped([line for line in lines if line not in same])
        copy.read(new)
        for id_, group in new.items():
            copy.put(id_, group)
        touched |= {*near, *new}
    return touched


def strike_out(copy: WorkingCopy, strikes: Collection[Observation]) -> set[str]:
    """The strikes are kept, for lines that are still on their way. Returns the ids of all passages."""
    copy.read([PASSAGE])
    ids = copy.read_all_passages()
    left = after(copy, ids, strikes)
    for id_ in ids:
        copy.put(id_, [left[line] for line in copy.topics[id_].observations])
    copy.put(PASSAGE, passages.in_order([*copy.topics[PASSAGE].observations, *strikes])[-passages.MAX_STRIKES :])
    return {*ids, PASSAGE}


def after(copy: WorkingCopy, ids: Iterable[str], strikes: Collection[Observation]) -> dict[Observation, Observation]:
    """Each line of these passages, with what the strikes leave of it."""
    sessions = _by_session(line for id_ in ids for line in copy.topics[id_].observations)
    return {old: new for said in sessions for old, new in zip(said, passages.struck(said, strikes), strict=True)}


def _by_session(lines: Iterable[Observation]) -> list[Sequence[Observation]]:
    sessions = defaultdict(list)
    for line in lines:
        sessions[line.session].append(line)
    return list(map(passages.in_order, sessions.values()))
