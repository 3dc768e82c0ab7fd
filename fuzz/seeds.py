"""Small valid inputs, written for this project, from which each target's fuzzing starts."""

CSV = """Export, March

id,title,text,year,price,published,authors,tags
007,Shock waves,"A wave, ""steep""
and fast",1999,"1,234.5",31/01/2024,Ames; Bell,"['a', 'b']"
7,Wings,Lift and drag,n/a,2.5,1/2/2024 3:04 PM,Cole,"air, lift"
"""
TSV = 'Title\tAbstract\tdate\nA\t"two\nlines"\t3 Jan 2001\nB\t"open\tJan 4, 2001\n'
JSONL = """{"_id": "1", "title": "T", "text": "x", "metadata": {"year": 1999}}
{"id": 2, "body": ["a", "b"], "n": NaN, "tags": ["\\ud83d"]}
"""
TREC = """<DOC>
<DOCNO> FT911-1 </DOCNO><DATE>910514</DATE>
<HEADLINE>FT  14 MAY 91 / Tea</HEADLINE>
<TEXT><!-- note --><P>Leaf &amp; Co&hyph;op &#233;</P><![CDATA[a < b]]></TEXT>
</DOC>
<doc id="2"><HEADER>1 March 1994 <TI>Wheat</TI></HEADER><script>x</script>bare</doc>
"""
RIS = """TY  - JOUR
TI  - Shock
 waves
AU  - Ames, A.
AB  - Steep.
PY  - 1999/03/04/
KW  - air; lift
DO  - https://doi.org/10.1/a
ER  -
"""
MEDLINE = """PMID- 12
DP  - 1999 Mar 4
TI  - Shock
      waves.
AB  - AIM: Steep.
FAU - Ames, Ann
JT  - Air
MH  - *Shock/therapy
OT  - lift
PT  - Review
LA  - eng
AID - 10.1/a [doi]
"""
PUBMED = """<?xml version="1.0"?>
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>12</PMID><Article>
<Journal><JournalIssue><PubDate><Year>1999</Year><Month>03</Month><Day>04</Day></PubDate>
</JournalIssue><Title>Air</Title></Journal><ArticleTitle>Shock <i>waves</i>.</ArticleTitle>
<ELocationID EIdType="doi">10.1/a</ELocationID>
<Abstract><AbstractText Label="AIM">Steep.</AbstractText></Abstract>
<AuthorList><Author><LastName>Ames</LastName><ForeName>Ann</ForeName></Author></AuthorList>
<Language>eng</Language>
<PublicationTypeList><PublicationType>Review</PublicationType></PublicationTypeList></Article>
<MeshHeadingList><MeshHeading><DescriptorName>Shock</DescriptorName>
<QualifierName>therapy</QualifierName></MeshHeading></MeshHeadingList>
<KeywordList><Keyword>lift</Keyword></KeywordList>
</MedlineCitation></PubmedArticle></PubmedArticleSet>
"""
HTML = """<!DOCTYPE html><html><head><meta charset="utf-8"><title>Shock &amp; awe</title>
<meta name="keywords" content="air, lift"><style>p {}</style></head><body><nav>Home</nav>
<h1>Waves</h1><p>A <b>st</b>eep<br>front.<table><tr><td>one<td>two</table><pre>a  b</pre>
"""
MARKDOWN = """---
title: Shock
date: 1999-03-04
tags: [air, lift]
---
# Waves

A *steep* [front](http://example.org/x).
"""
TOPICS = [
    "<top>\n<num> Number: 051\n<title> Topic: tea &amp;\n cake\n<desc> Description:\nWhy?\n</top>",
    '<topics><topic number="1"><query>tea</query><question>Why?</question></topic></topics>',
    '{"_id": "1", "text": "tea", "metadata": {"query": "t"}}\n{"qid": 2, "query": "cake"}\n',
    '{"1": "tea", "2": "cake"}',
    "1\ttea, hot\tWhy?\n2\tcake\n",
    'Topics\nquery;qid\n"tea; hot";1\n',
]
QRELS = [
    "# note\n1 0 007 2\n1 0 a␣b 0\n2 Q0 doc 3 -1\n",
    'query-id\tcorpus-id\tscore\n1\t"a b"\t1\n',
    "1,0,a,1\n1,0,b,0\n",
]
RUNS = [
    "1 Q0 a 1 1.0 tag\n1 Q0 b␛0009 2 1e0 tag more\n1\tQ0\tmy doc\t3\t5\tt\n1 Q0 007 5 3\n",
    "qid;docno;rank;score\n1;a;1;2,5\n",
]

GLOSSARIES = [
    "id,term,synonyms,broader,related,definition\n1,wing,aerofoil|airfoil,2,,A surface\n2,part\n",
    "D1\tShock\tCollapse|Shocks\tC23.550\t\nD2\tSeptic shock\t\tC23.550.1|C01\t\n",
    "Key Descriptor,Relationship Type,Related Descriptor\nwings,BT,parts\nfoils,Use,wings\n",
    "wing\nshock wave\n",
]
OBO = """format-version: 1.2

[Term]
id: X:1
name: Heart disease
def: "Of the \\"heart\\"." [a:b]
synonym: "Cardiopathy" EXACT []
is_a: X:2 {source="a"} ! Disease
relationship: part_of X:2

[Term]
id: X:2
name: Disease

[Term]
id: X:3
is_obsolete: true
replaced_by: X:1
"""
MESH = """<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI>
<DescriptorName><String>Shock, Septic</String></DescriptorName>
<TreeNumberList><TreeNumber>C01.2</TreeNumber></TreeNumberList>
<ConceptList><Concept PreferredConceptYN="Y"><ScopeNote>A state.</ScopeNote>
<TermList><Term><String>Septic Shock</String></Term></TermList></Concept></ConceptList>
</DescriptorRecord></DescriptorRecordSet>
"""
RDF = [
    """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
<a> a s:Concept; s:prefLabel "Wing"@en, "Flügel"@de; s:altLabel "Foil"; s:broader <b> .
<b> s:prefLabel "Part"@en-GB; s:related <a>; s:definition "A piece" .
""",
    """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns:s="http://www.w3.org/2000/01/rdf-schema#" xmlns:o="http://www.w3.org/2002/07/owl#">
<o:Class r:about="#Wing"><s:label xml:lang="en">Wing</s:label>
<s:subClassOf r:resource="#AircraftPart"/></o:Class></r:RDF>
""",
]
_PAGE, _ONTOLOGY = "<http://dbpedia.org/resource/", "<http://dbpedia.org/ontology/"
DBPEDIA = f"""{_PAGE}Wing> <http://www.w3.org/2000/01/rdf-schema#label> "Wing"@en .
{_PAGE}Foil_(air)> {_ONTOLOGY}wikiPageRedirects> {_PAGE}Wing> .
{_PAGE}Wing> {_ONTOLOGY}wikiPageWikiLinkText> "wings"@en .
{_PAGE}Wing> {_ONTOLOGY}wikiPageWikiLink> {_PAGE}Lift> .
{_PAGE}Wing> {_ONTOLOGY}abstract> "A wing lifts."@en .
"""
WORDNET_FILES = ["data.noun", "index.noun", "noun.exc", "data.verb", "data.adj", "cntlist.rev"]
WORDNET = "\f".join(
    [
        '01 05 n 02 goose 0 wing_man 0 001 @ 02 n 0000 | bird; "it flew"\n02 05 n 01 bird 0 000 |',
        "goose n 1 1 @ 1 0 01\n",
        "geese goose\n",
        "03 29 v 01 take_off 0 000 | leave\n",
        "04 00 s 01 big(a) 0 000 | large\n",
        "goose%1:05:00:: 1 3\n",
    ]
)

QUERIES = ['"shock wave" +air -heat win*', "what's Na+/K+ \"pump?", '“lift”~2 -"a b" wnig 衝撃']
FILTERS = [
    "year>=1999",
    "published<2001-03-04T10:00",
    "authors=Ames",
    "tags~li",
    "price!=1,234.5",
    "concept=shock wave",
    "open=true",
]

AWKWARD = [
    *'\0\r\t"\\<>&;,|\ufeff\xa0\x85\u2028²٣İſ␛',
    *["\\ud800", "␛d800", "&#0;", "&#xd800;", "nan", "inf", "1e999", "-1", "9" * 40, "null", "[]"],
    *["{}", '""', "0000-00-00", "9999-12-31", "30/02/2024", "<!--", "]]>", "%ff"],
]
"""Pieces for the fuzzer to splice in: odd digits and letters, half characters, extreme values."""
