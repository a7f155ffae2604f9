import numpy as np
import pytest
from scipy.signal import lfilter

import hil
from hil.policy import Earlier, Integral, LowPass, Magnitude, PastAction, Sum, frame_stack
from hil.policy.memory import Memory

DT = 0.02
A, B = np.random.default_rng(0).normal(0.3, 1, (2, 200)).astype(np.float32)


def features(terms, a=A):
    memory = Memory(terms, ["a", "b"], 2, DT)
    state, rows = memory.start(1), []
    for observation in np.column_stack([a, B]):
        rows.append(memory.features(observation[None], state)[0])
        memory.note_actions(observation[::-1] / 10, state)
    return dict(zip(memory.names, np.transpose(rows), strict=True))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Earlier("b"), [B[0], *B[:-1]]),
        (Earlier("b", 0.5), [0.5, *B[:-1]]),
        (PastAction(1), [0, *A[:-1] / 10]),
        (Magnitude("b"), abs(B)),
        (Sum("a", "b"), A - B),
        (Sum("a", "b", (2, 0.5)), 2 * A + B / 2),
        (LowPass("b", 0.3), lfilter([1 - np.exp(-DT / 0.3)], [1, -np.exp(-DT / 0.3)], B)),
        (Integral("b", 100, 2), lfilter([DT], [1, -np.exp(-DT / 2)], B)),
    ],
    ids=lambda value: str(value) if hasattr(value, "kind") else "",
)
def test_each_term_is_what_its_name_says(term, expected):
    assert features({"term": term})["term"] == pytest.approx(expected, abs=1e-5)


def test_a_low_pass_covers_63_percent_of_a_step_in_its_time_constant():
    assert features({"slow": LowPass("a", 1.0)}, np.ones_like(A))["slow"][49] == pytest.approx(0.632, abs=0.001)


def test_an_integral_stops_at_its_limit_and_leaves_it_at_once():
    total = features({"total": Integral("a", 0.5, 1000)}, np.repeat(np.float32([1, -1]), 100))["total"]
    assert total[[9, 99, 109, 199]] == pytest.approx([0.2, 0.5, 0.3, -0.5], abs=1e-3)


def test_a_term_builds_on_earlier_ones_within_the_step():
    found = features(frame_stack(["a", "b"], 3, first=0) | {"change": Sum("a", "a@2"), "size": Magnitude("change")})
    assert list(found)[:6] == ["a", "b", "a@1", "b@1", "a@2", "b@2"]
    assert found["size"] == pytest.approx(abs(lfilter([1, 0, -1], 1, A)), abs=1e-6)


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"a": Earlier("b")}, "name of an observation"),
        ({"one": Earlier("two"), "two": Earlier("a")}, "what comes before"),
        ({"one": Earlier("one")}, "what comes before"),
        ({"one": PastAction(2)}, "index below 2"),
        ({"one": "a"}, "Use Earlier"),
        ({"one": Earlier("a", np.inf)}, "not finite"),
        ({"one": Earlier("a", "zero")}, "Use Earlier"),
        ({"one": Sum("a", "b", (np.nan, 1))}, "Use Earlier"),
        ({"one": Sum("a", "b", ("1", "2"))}, "Use Earlier"),
        ({1: Earlier("a")}, "dictionary"),
        ([Earlier("a")], "dictionary"),
        (frame_stack(["a", "b"], 258), "up to 512"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_memory_is_refused(terms, words):
    with pytest.raises(hil.InputError, match=words):
        Memory(terms, ["a", "b"], 2, DT)


@pytest.mark.parametrize("frames", [0, 2.5, 10**9])
def test_a_bad_number_of_frames_is_refused(frames):
    with pytest.raises(hil.InputError, match="frames"):
        frame_stack(["a"], frames)
