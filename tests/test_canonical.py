import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabot import canonical


@given(st.text())
def test_strings_are_escaped_as_rfc_8785_says(text):
    assert canonical.encode(text) == json.dumps(text, ensure_ascii=False).encode()


def test_only_quotes_backslashes_and_controls_are_escaped():
    assert (
        canonical.encode('"\\/\b\f\n\r\t\x00\x1f\x7f\u2028é')
        == '"\\"\\\\/\\b\\f\\n\\r\\t\\u0000\\u001f\x7f\u2028é"'.encode()
    )


def test_keys_are_sorted_at_every_level():
    assert (
        canonical.encode({"b": {"y": 1, "x": [2**53 - 1]}, "a": None})
        == b'{"a":null,"b":{"x":[9007199254740991],"y":1}}'
    )


@pytest.mark.parametrize(
    ("text", "cause", "path"),
    [
        (b'{"a":{"b":1,"b":1}}', "duplicate key", "a.b"),
        (b'{"a":1,"\\u0061":2}', "duplicate key", "a"),
        (b'{"a":["\\ud800"]}', "lone surrogate", "a.0"),
        (b'{"\\udc00":1}', "lone surrogate", "\\udc00"),
        (b'{"a":"\xed\xa0\x80"}', "lone surrogate", "a"),
        (b'{"a":"\xff"}', "UTF-8", None),
        (b'{"a":NaN}', "NaN", None),
        (b"[" * 17 + b"]" * 17, "nested", None),
        (b"[" * 60_000, "nested", None),
        (b'{"a":', "not JSON", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_json_with_more_than_one_reading_is_refused(text, cause, path):
    with pytest.raises(canonical.BadJson, match=cause) as caught:
        canonical.parse(text)
    assert caught.value.path == path


def test_spacing_changes_no_value():
    assert canonical.parse(b"[%s]" % (b"9" * 60)) == canonical.parse(b"[ %s]" % (b"9" * 60))
