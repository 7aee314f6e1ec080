"""Sound input with a little wrong in it, which reaches further than random bytes do."""

import copy
import re

from hypothesis import strategies as st

_PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n\0()[]{}<>&=#/-\xff\x81"),
    *b"sep= en de Source Notes 0 -1 1e999 nan 99999999999 XFD1048576 null \\ud800 _xD800_".split(),
    *"（ 中文 \ufeff \u2028 İ <term> </tig> <row/> &#0; ]]>".encode().split(b" "),
]
_AWKWARD = ["", " ", "\0", "\ud800", "\n", ".", "..", "/", "[", "-1", "nan", "inf", "²", "en", "zh"]

texts = st.text(max_size=20) | st.sampled_from([*_AWKWARD, "x" * 5000, "9" * 5000, "[" * 5000])
numbers = st.integers() | st.floats() | st.sampled_from([0, 1, 1e-9, 10**9, 10**400])
json_values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        values = [found.span() for found in re.finditer(rb'(?<=[">])[^"<>=]+(?=["<])', data)]
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 10, 100])
        if values and chance.random() < 0.6:  # keeps the syntax, and so reaches further in
            start, end = chance.choice(values)
        piece = chance.choice([*_PIECES, b"", chance.randbytes(2), data[start:end] * 3])
        data = data[:start] + piece + data[end:]
    return data


def damaged_bytes(data):
    return st.randoms(use_true_random=True).map(lambda chance: damaged(data, chance))


@st.composite
def damaged_json(draw, sound):
    """`sound` with up to three values dropped, doubled or replaced, mostly by one of their type."""
    value = copy.deepcopy(sound)
    for _ in range(draw(st.integers(1, 3))):
        if not (places := list(_places(value))):
            break
        parent, key = places[draw(st.integers(0, len(places) - 1))]
        alike = {str: texts, int: numbers, float: numbers}.get(type(parent[key]), json_values)
        match draw(st.sampled_from(["alike", "alike", "any", "drop", "double"])):
            case "drop":
                del parent[key]
            case "double" if isinstance(parent, list):
                parent.insert(key, copy.deepcopy(parent[key]))
            case how:
                parent[key] = draw(json_values if how == "any" else alike)
    return value


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
