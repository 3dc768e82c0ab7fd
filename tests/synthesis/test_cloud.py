import math
import struct
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.synthesis.cloud import Cloud, document_cloud

WORDS = [f"word{number}" for number in range(200)]


def parsed(cloud):
    return ElementTree.fromstring(cloud.svg().encode())


def sizes(cloud):
    return [float(word.get("font-size")) for word in parsed(cloud)]


def assert_apart_and_inside(root):
    boxes = []
    for word in root:
        x, y, size, width = (float(word.get(n)) for n in ("x", "y", "font-size", "textLength"))
        boxes.append((x - width / 2, y - 0.8 * size, x + width / 2, y + 0.2 * size))
    for left, top, right, bottom in boxes:
        assert 0 <= left < right <= int(root.get("width"))
        assert 0 <= top < bottom <= int(root.get("height"))
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@settings(max_examples=40)
@given(st.dictionaries(st.text(st.characters(), max_size=60), st.floats(0, 1e300), max_size=40))
def test_any_terms_give_well_formed_svg_with_no_overlap(weights):
    root = parsed(Cloud(weights))
    assert len(root) == sum(bool(word.strip()) and weight > 0 for word, weight in weights.items())
    assert_apart_and_inside(root)


@pytest.mark.parametrize("stem", ["a", "W" * 30, "边界层" * 12])
def test_the_150_heaviest_are_all_drawn(stem):
    root = parsed(Cloud({f"{stem}{number}": number + 1 for number in range(200)}))
    assert [word.get("data-term") for word in root] == [f"{stem}{n}" for n in range(199, 49, -1)]
    assert_apart_and_inside(root)


def test_no_counts_equal_counts_and_one_word():
    assert sizes(Cloud({})) == sizes(Cloud({"wing": 0})) == []
    assert len(set(sizes(Cloud(dict.fromkeys(WORDS, 3))))) == 1
    assert sizes(Cloud({"wing": 1})) == [64]
    with pytest.raises(InputError, match="finite"):
        Cloud({"wing": math.nan})


def test_a_dominant_word_leaves_the_rest_legible():
    rest = {word: 100 / rank for rank, word in enumerate(WORDS[:149], 1)}
    cloud = Cloud({"tunnel": 1e6, **rest})
    first, second, *others = sizes(cloud)
    assert second < first < 1.3 * second
    assert others == sorted(others, reverse=True)
    assert others[0] > 2 * others[-1] >= 26
    assert parsed(cloud).get("width") == "720"


def test_markup_stays_text():
    term = '"><script>alert(1)</script>&'
    [word] = parsed(Cloud({term: 1}))
    assert (word.text, word.get("data-term"), len(word)) == (term, term, 0)


def test_a_real_documents_cloud_is_the_cloud_of_its_counts(lexical):
    index = lexical(["The wing, the wing and the lift of nozzles.", "nozzles"])
    real = document_cloud(index.collection, "0")
    assert real.weights == {"wing": 2, "lift": 1, "nozzles": 1}
    assert real.svg() == index.synthesize("wing", generator="count", documents="0").cloud.svg()


def test_files_take_the_format_of_their_names(tmp_path):
    cloud = Cloud({"wing": 2, "крыло": 1})
    with pytest.raises(InputError, match=r"\.svg or \.png"):
        cloud.save(tmp_path / "cloud.jpg")
    cloud.save(tmp_path / "cloud.SVG")
    assert (tmp_path / "cloud.SVG").read_text("utf-8") == cloud.svg()
    pytest.importorskip("resvg_py", reason="resvg_py is in the synthesis extra")
    cloud.save(tmp_path / "cloud.png")
    content = (tmp_path / "cloud.png").read_bytes()
    assert (content[1:4], struct.unpack(">II", content[16:24])) == (b"PNG", (1440, 960))
    assert content != Cloud({}).png()
