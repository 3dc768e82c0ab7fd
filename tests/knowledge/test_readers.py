import csv
import gzip
import io

import openpyxl
import pytest
from pyoxigraph import RdfFormat, parse, serialize

from tercet.errors import InputError
from tercet.knowledge.sources import read_knowledge
from tercet.text.analyzer import Analyzer


@pytest.fixture
def read(tmp_path):
    def read(content, name="source", language="english", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return read_knowledge([path], Analyzer(language), encoding)

    return read


def facts(graph):
    """Everything that a graph says, by label."""
    said = set()
    for concept, label in enumerate(graph.labels.tolist()):
        said |= {label, *(f"{label} = {name}" for name in graph.synonyms(concept))}
        said |= {f"{label} < {graph.labels[other]}" for other in graph.broader(concept)}
        said |= {f"{label} in {graph.labels[other]}" for other in graph.wholes(concept)}
        said |= {f"{label}: {graph.definition(concept)}"} if graph.definition(concept) else set()
    return said


DRINKS = {"drink", "café", "café = coffee", "café = java", "café < drink", "café: Hot, black."}
GLOSSARY = [
    ["ID", "Term", "Synonyms", "Broader", "Definition"],
    ["1", "drink", "", "", ""],
    ["2", "café", "coffee; java", "1", "Hot, black."],
]


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


TABLES = {
    "commas": delimited(GLOSSARY),
    "semicolons": "\ufeff" + delimited(GLOSSARY, ";"),
    "tabs": delimited(GLOSSARY, "\t"),
    "title": delimited([["Terms"], [], ["Kitchen edition"], *GLOSSARY, [""] * 5]),
    "quoted lines": delimited([[line] for line in delimited(GLOSSARY).splitlines()]),
    "no ids": 'term,aliases,parent,definition\ncafé,"coffee, java",Drink,"Hot, black."\ndrink',
    "no row for the parent": 'Name,UF,BT,SN\ncafé,coffee|java,drink,"Hot, black."',
    "dangling": delimited([*GLOSSARY, ["1", "drink", "", "99"]]),
    "numbered": "term\tsynonym 1\tsynonym 2\ttree number\tdefinition\n"
    "café\tcoffee\tjava\t1.5.2\tHot, black.\ndrink\t\t\t1",
    "languages": "label_de;label_en;synonyms (en);synonyms (de);broader;description\n"
    "Kaffee;café;coffee|java;Mokka;drink;Hot, black.",
    "obsolete": 'term,uf,bt,sn,status\ncafé,coffee;java,drink,"Hot, black.",\nmead,,,,obsolete',
    "relations": 'drink,NT,café\ncafé,UF,coffee\n,SN,"Hot, black."\njava,USE,café',
    "headed relations": "From\tType\tTo\njava\tuse\tcoffee\ncoffee\tuse\tcafé\n"
    "coffee\tbt\tdrink\ncafé\tsn\tHot, black.",
    "reordered relations": "related term,term,relation\ndrink,café,BT\ncoffee,Cafe\u0301,UF\n"
    'java,Café,UF\n"Hot, black.",café,SN',
    "use column": 'term,use,bt,sn\ncoffee,café\njava,café\ncafé,,drink,"Hot, black."',
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_write_them(read, form):
    assert facts(read(TABLES[form])) == DRINKS


def test_tables_as_programs_save_them(read):
    assert facts(read(gzip.compress(TABLES["commas"].encode()), "terms.csv.gz")) == DRINKS
    for encoding in ("cp1252", "utf-16"):
        assert facts(read(TABLES["tabs"], "terms.txt", encoding=encoding)) == DRINKS
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in GLOSSARY:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(saved)
    graph = read(saved.getvalue(), "terms.xlsx")
    assert (facts(graph), graph.ids.tolist()) == (DRINKS, ["1", "2"])


def test_commas_inside_names_stay(read):
    assert facts(read('term,synonyms\nHeart Attack,"Attack, Heart"')) == {
        "Heart Attack", "Heart Attack = Attack, Heart",
    }  # fmt: skip
    for header in ("", "Term\n"):
        listed = ["asthma", "Anemia, Sickle Cell", "1,2-dichloroethane", "English", "name"]
        assert facts(read(header + "\n".join(listed), "terms.txt")) == set(listed)


@pytest.mark.parametrize("header", ["", "id\tname\tentry terms\ttree numbers\ttaxon\n"])
def test_mesh_table(read, header):
    graph = read(header + "D1\tHeart\tCor|Hearts\tA07.5\t\nD2\tValve\t\tA07.5.1|A09\t7\n")
    assert facts(graph) == {"Heart", "Heart = Cor", "Heart = Hearts", "Valve", "Valve < Heart"}


PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <http://example.org/> .
"""
SKOS = f"""{PREFIXES}
:scheme skos:prefLabel "Kitchen"@en ; a skos:ConceptScheme .
:publisher rdfs:label "The Press" .
:d a skos:Concept ; skos:prefLabel "Getränk"@de, "drink"@en-GB ; skos:narrower :c, :nowhere .
:c a skos:Concept ; skos:altLabel "coffee" ; skos:prefLabel "café"@en ; xl:altLabel :j ;
   skos:hiddenLabel "cofee"@en ; skos:definition "Hot, black."@en .
:j xl:literalForm "java"@en .
:old a skos:Concept ; skos:prefLabel "mead"@en ; owl:deprecated true ; skos:broader :d .
"""


@pytest.mark.parametrize("syntax", [RdfFormat.TURTLE, RdfFormat.N_TRIPLES, RdfFormat.RDF_XML])
def test_skos(read, syntax):
    content = serialize(parse(SKOS, RdfFormat.TURTLE), format=syntax)
    assert facts(read(content)) == facts(read(b"\xef\xbb\xbf" + content)) == DRINKS


def test_labels_follow_the_language(read):
    assert facts(read(SKOS, language="de")) == {"Getränk", "coffee", "coffee < Getränk"}
    with pytest.raises(InputError, match=r"no labels in French, only in: en\b"):
        read(PREFIXES + ':a skos:prefLabel "tea"@en .', language="fr")


def test_owl(read):
    ontology = f"""{PREFIXES}
    :partOf a owl:ObjectProperty ; rdfs:label "part of" .
    :BodyPart a owl:Class ; rdfs:subClassOf owl:Thing .
    :h a owl:Class ; rdfs:label "hand" ; rdfs:subClassOf :BodyPart ; rdfs:comment "It grips." .
    :f a owl:Class ; rdfs:label "finger" ;
       <http://www.geneontology.org/formats/oboInOwl#hasExactSynonym> "digit" ;
       rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :partOf ; owl:someValuesFrom :h ] .
    """
    assert facts(read(ontology)) == {
        "Body Part", "hand", "hand < Body Part", "hand: It grips.",
        "finger", "finger = digit", "finger in hand",
    }  # fmt: skip


OBO = r"""format-version: 1.2

[Term]
id: K:2
name: café ! a remark
def: "Hot\, black." [K:me]
synonym: "coffee" EXACT []
related_synonym: "java" []
is_a: K:1 {source="x"} ! drink
is_a: K:404

[Typedef]
id: part_of
name: part of

[Term]
id: K:3
name: mead
is_obsolete: true

[Term]
id: K:1
name: drink
"""


def test_obo(read):
    assert facts(read(OBO)) == facts(read(OBO.replace("\n", "\r\n"), encoding="utf-16")) == DRINKS
    cycle = facts(read(OBO + "is_a: K:2\nrelationship: part_of K:2 ! café\n"))
    assert cycle == DRINKS | {"drink < café", "drink in café"}


MESH = """<?xml version="1.0"?>
<DescriptorRecordSet>
<DescriptorRecord><DescriptorUI>D2</DescriptorUI><DescriptorName><String>café</String>
</DescriptorName><TreeNumberList><TreeNumber>J02.2</TreeNumber></TreeNumberList>
<ConceptList><Concept PreferredConceptYN="Y"><ScopeNote>Hot, black.
</ScopeNote><TermList><Term><String>coffee</String></Term><Term><String>java</String></Term>
</TermList></Concept></ConceptList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>drink</String>
</DescriptorName><TreeNumberList><TreeNumber>J02</TreeNumber></TreeNumberList></DescriptorRecord>
</DescriptorRecordSet>"""


def test_a_folder_of_sources_combines(read, tmp_path):
    assert facts(read(MESH, "desc.xml")) == DRINKS
    (tmp_path / "README").write_text("Our vocabularies\n")
    (tmp_path / "own.csv").write_text("id,term\nD1,tea\n")
    (tmp_path / "supp.xml").write_text(
        "<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C1</SupplementalRecordUI>"
        "<SupplementalRecordName><String>mocha</String></SupplementalRecordName>"
        "<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D2"
        "</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList>"
        "</SupplementalRecord></SupplementalRecordSet>"
    )
    expected = DRINKS | {"tea", "mocha", "mocha < café"}
    assert facts(read_knowledge([tmp_path, tmp_path / "own.csv"], Analyzer())) == expected


RDF_XML = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="a">
</rdf:Descriptor>
</rdf:RDF>"""


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,term\n1,tea\n2,\n", "line 3: the term is empty"),
        ("a.csv", "id,term\n1,tea\n2,Tea, Green\n", "line 3: there are more cells"),
        ("a.csv", "colour,size\nred,5\n", "line 1: no column is headed 'term'"),
        ("a.csv", "a,BT,b\nb,NT,a\nc,XT,d\n", "line 3: 'XT' is not a relation"),
        ("a.csv", "term\ncafé\n".encode("cp1252"), "line 2: .*--encoding"),
        ("a.csv", "term,synonyms\n", "holds no concepts"),
        ("a.ttl", PREFIXES + ':a skos:prefLabel "tea" \n:b', "line 7: this is not valid Turtle"),
        ("a.rdf", RDF_XML, "line 4: this is not valid XML"),
        ("a.rdf", RDF_XML.replace("</rdf:Descriptor>", "tea</rdf:Description>"), "line 4: .*RDF"),
        ("a.rdf", RDF_XML.partition("</rdf:Descriptor")[0], "line [34]: "),
        ("a.obo", OBO.replace('"coffee"', "coffee"), "line 7: .*double quotes"),
        ("a.obo", OBO.replace("id: K:3\n", ""), "line 16: this term has no id"),
        ("a.xml", MESH.replace("</TermList>", ""), r"line 7: .*mismatched tag"),
        ("a.json", '{"terms": []}', "is not a knowledge source"),
    ],
)
def test_a_malformed_file_gets_its_name_line_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"{name},? {message}"):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "concepts", "broader"),
    [
        ("nasa-thesaurus.csv.xz", 22_622 - 4_286, 17_012),
        ("hp.obo.xz", 19_484 - 450, 23_392),
        ("stw.ttl.xz", 6_244 - 1, 13_252 - 19),  # one is deprecated
        ("acm-ccs.xml.xz", 2_113, 2_100),
        ("mesh/desc-two-records.xml", 2, 0),
        ("mesh/descriptors.tsv.xz", 30_764, 42_021),
        ("dbpedia", 98 + 20, 147),  # pages, and the classes they belong to
    ],
)
def test_published_vocabularies(data, name, concepts, broader):
    graph = read_knowledge([data / "knowledge" / name], Analyzer())
    assert (len(graph), len(graph.links(related=False))) == (concepts, broader)
