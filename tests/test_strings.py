from hypothesis import given
from hypothesis import strategies as st

from tercet.strings import StringTable

STRINGS = st.lists(st.text("ab\0é😀", max_size=4))


@given(STRINGS, STRINGS, st.text("abé", min_size=1, max_size=2))
def test_a_table_behaves_like_a_list(strings, others, prefix):
    table = StringTable.build(strings)
    assert table.tolist() == [table[number] for number in range(len(table))] == strings
    assert table.find(others).tolist() == [strings.index(s) if s in strings else -1 for s in others]
    starting = [number for number, string in enumerate(strings) if string.startswith(prefix)]
    assert table.starting_with(prefix).tolist() == starting


def test_strings_with_one_hash_stay_apart():
    assert StringTable.build(["plumless", "x"]).find(["buckeroo", "plumless"]).tolist() == [-1, 0]
