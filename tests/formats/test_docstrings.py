import inspect
import json

from tercet.formats.docstrings import standard_library_documents

SOURCE = '''"""Module."""
raise SystemExit("imported")
class Public:
    """Class."""
    def method(self):
        """Method."""
        def inner():
            """Local."""
    def _private(self):
        """Private."""
if True:
    async def twice():
        """First."""
else:
    def twice():
        """Second."""
def undocumented(): pass
'''


def test_only_public_names_are_read_and_nothing_is_run(tmp_path):
    for name in ("json/__init__", "json/_hidden", "json/tests/a", "site-packages/a", "test/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.py").write_text(SOURCE)
    (tmp_path / "os.py").write_text("def broken(")
    assert [
        (it.id, it.text, it.metadata["kind"]) for it in standard_library_documents(tmp_path)
    ] == [
        ("json", "Module.", "module"),
        ("json.Public", "Class.", "class"),
        ("json.Public.method", "Method.", "method"),
        ("json.twice", "First.", "function"),
    ]


def test_the_running_pythons_library():
    documents = list(standard_library_documents())
    by_id = {document.id: document for document in documents}
    assert len(by_id) == len(documents) > 2000
    assert by_id["json.dumps"].text == inspect.getdoc(json.dumps)
    assert by_id["json.dumps"].title == "json.dumps"
