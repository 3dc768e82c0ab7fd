"""The samples here are invented text in the layouts of TREC discs 4 and 5."""

import ncompress
import pytest

from tercet.errors import InputError
from tercet.formats import trec
from tercet.formats.documents import read_documents

FINANCIAL_TIMES = """<DOC>
<DOCNO>FT911-1</DOCNO>
<PROFILE>_AN-BENBQAD8FT</PROFILE>
<DATE>910514
</DATE>
<HEADLINE>
FT  14 MAY 91 / Tea prices
rise
</HEADLINE>
<TEXT>
Leaf &amp; Co buys.
</TEXT>
<PAGE>
London Page 7
</PAGE>
</DOC>
"""
FBIS = """<DOC>
<DOCNO> FBIS3-1 </DOCNO>
<HT>  "cr00000011094001" </HT>
<HEADER>
<H2>   March Reports </H2>
<DATE1>  1 March 1994 </DATE1>
<H3> <TI>      Harvest Begins </TI></H3>
</HEADER>
<TEXT>
Language: <F P=105> Russian </F>
&lsqb;Text&rsqb; Wheat is in.
</TEXT>
</DOC>
"""
FEDERAL_REGISTER = """<DOC>
<DOCNO> FR940104-0-00001 </DOCNO>
<PARENT> FR940104-0-00001 </PARENT>
<TEXT>
<!-- PJG FTAG 4700 -->
<DOCTITLE>Rules for <!-- PJG ITAG l=90 g=1 f=1 --> Ferries</DOCTITLE>
<SUMMARY>Long&hyph;term&blank;permits, &sect;5.</SUMMARY>
</TEXT>
</DOC>
"""
LA_TIMES = """<DOC>
<DOCNO> LA010189-0001 </DOCNO>
<DOCID> 1 </DOCID>
<LENGTH><P>12 words </P></LENGTH>
<HEADLINE>
<P>RAIN AT LAST; </P>
<P>DAMS FILL </P>
</HEADLINE>
<TEXT><P>It rained.</P><P>It stopped.</P></TEXT>
<GRAPHIC><P>Photo, a dam</P></GRAPHIC>
</DOC>
"""


def read(tmp_path, text):
    (tmp_path / "file").write_text(text)
    return list(read_documents(tmp_path / "file"))


def summary(document):
    return document.id, document.title, " ".join(document.text.split())


def test_the_robust04_layouts_in_a_folder_of_compressed_files(tmp_path):
    files = {"fb396001.z": FBIS, "fr940104.0z": FEDERAL_REGISTER, "ft911_1.Z": FINANCIAL_TIMES}
    for name, text in (files | {"la010189.z": LA_TIMES}).items():
        (tmp_path / name).write_bytes(ncompress.compress(text.encode()))
    documents = list(read_documents(tmp_path))
    assert list(map(summary, documents)) == [
        ("FBIS3-1", "Harvest Begins", "Language: Russian [Text] Wheat is in."),
        ("FR940104-0-00001", "Rules for Ferries", "Rules for Ferries Long-term permits, §5."),
        ("FT911-1", "Tea prices rise", "Leaf & Co buys."),
        ("LA010189-0001", "RAIN AT LAST; DAMS FILL", "It rained. It stopped. Photo, a dam"),
    ]
    assert documents[2].metadata["date"] == "1991-05-14"
    assert documents[0].metadata["date"] == "1994-03-01"


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        ("bare text", "bare text"),
        ("<DATE>1990</DATE><STORY>a <b>bold</b> move</STORY>", "a bold move"),
        ("<TEXT>never closed", "never closed"),
        ("<TEXT>p<0.05, x <y and y> z, R&D, a&copy</TEXT>", "p<0.05, x <y and y> z, R&D, a&copy"),
        ("<TEXT>&lt;b&gt; &amp;lt; &#233; &odd;</TEXT>", "<b> &lt; é &odd;"),
        ("<text><![CDATA[a <b> & c]]></text>", "a <b> & c"),
        ("<DOCHDR>http</DOCHDR><html><script>x()</script><p>page</html>", "page"),
        ("<TEXT>an arrow <!-- is not a comment</TEXT>", "an arrow <!-- is not a comment"),
        ("<TEXT>the <script> tag runs code</TEXT>", "the tag runs code"),
    ],
)
def test_text(tmp_path, inside, text):
    (document,) = read(tmp_path, f"<?xml version='1.0'?><all><doc><docno>1</docno>{inside}</doc>")
    assert summary(document) == ("1", "", text)


def test_documents_that_span_chunks_keep_their_text_and_line(tmp_path, monkeypatch):
    whole = read(tmp_path, FBIS + LA_TIMES)
    monkeypatch.setattr(trec, "_CHUNK", 7)
    pieces = read(tmp_path, FBIS + LA_TIMES)
    assert pieces == whole
    assert pieces[1].origin.endswith(f"line {len(FBIS.splitlines()) + 1}")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("<DOC><DOCNO>2</DOCNO>cut", "has no </DOC>"),
        ("<DOC><DOCNO>2</DOCNO>\n<DOC><DOCNO>3</DOCNO></DOC>", "has no </DOC>"),
        ("<DOCNO>2</DOCNO></DOC>", "has no <DOC>"),
        ("<DOC>text</DOC>", "has no id"),
    ],
)
def test_a_broken_document_is_named(tmp_path, rest, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(tmp_path, f"<DOC><DOCNO>1</DOCNO></DOC>\n{rest}")


def test_vaswani_equals_its_json_form(data):
    found = map(summary, read_documents(data / "formats" / "vaswani-trec"))
    assert list(found) == list(map(summary, read_documents(data / "collections" / "vaswani")))


def test_anserinis_samples(data):
    found = {it.id: summary(it) for it in read_documents(data / "formats" / "trec-documents")}
    assert len(found) == 7
    assert found["AP-0001"][2] == "Hopefully we get this right"
    assert found["doc2"] == ("doc2", "", "here is some text.")
    assert found["WSJ_1"] == ("WSJ_1", "head text", "content")
