import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.normalise.url_parts import url_parts, varied_parts


def parts(path):
    return url_parts(f"https://homes.example{path}")


@pytest.mark.parametrize(
    ("old", "new", "beside", "varied"),
    [
        ("/d.php?ref=41&sid=a1", "/d.php?sid=b2&ref=41", "/d.php?ref=42&sid=b2", {"?sid"}),
        ("/flat-4000", "/flat-4000;v=9", "/flat-4001;v=9", {"?v"}),
        ("/app#/flat/4000/x1", "/app#/flat/4000/x2", "/app#/flat/4001/x2", {"4"}),
        ("/d.php?branch=7&ref=41", "/d.php?branch=7&ref=43", "/d.php?branch=7&ref=42", set()),
        ("/7001001/flat-2611", "/7002001/flat-2611", "/7002002/flat-2612", set()),
        ("/flat/4000", "/to-rent/flat/4000", "/to-rent/flat/4001", set()),
    ],
)
def test_only_what_leaves_an_id_behind_is_noise(old, new, beside, varied):
    assert varied_parts(parts(old), parts(new), [parts(beside)]) == varied


@given(st.text("ab1/?&=;#-%!", max_size=30), st.text("abc123", min_size=1), st.text("abc123", min_size=1))
def test_urls_that_differ_only_in_noise_have_one_key(rest, one, other):
    first, second = (parts(f"/flat;zz={token}/{rest}") for token in (one, other))
    assert first.key({first.shape: ["?zz"]}) == second.key({first.shape: ["?zz"]}) is not None
    assert (first.key({first.shape: []}) == second.key({first.shape: []})) == (one == other)
