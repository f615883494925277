import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.assertions.registry import AnyAssertion
from holdfire.core.documents import parse_documents, read_document, read_documents, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model


class Inner(Model):
    colour: str = ""
    size: int = 0


class Outer(Model):
    name: str = ""
    items: tuple[str | Inner, ...] = ()
    by_name: dict[str, Inner] | None = None
    assertions: tuple[AnyAssertion, ...] = ()


@pytest.fixture
def save(tmp_path):
    def write(content, name="file.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
with_and_without_a_mark = pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["unmarked", "marked"])


@with_and_without_a_mark
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.yaml", "\nname: 復旧 é 🔥\n---\n---\nname: b\n", ["復旧 é 🔥", "b"]),
        ("a.json", '{\n"name": "復旧 é 🔥"\n}\n', ["復旧 é 🔥"]),
        ("a.jsonl", '{"name": "復旧 é 🔥"}\n\n{"name": "b"}\n', ["復旧 é 🔥", "b"]),
    ],
    ids=["yaml", "json", "jsonl"],
)
def test_files_read_the_same_however_they_were_saved(save, mark, encoding, newline, name, text, names):
    """This also pins json.detect_encoding, which Python does not document."""
    path = save((mark + text.replace("\n", newline)).encode(encoding), name)
    assert read_text(path) == text
    assert [it.data for it in read_documents(path)] == [{"name": it} for it in names]


@with_and_without_a_mark
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ["", "1", "12", "#一"])
def test_the_shortest_files_are_read(save, mark, encoding, text):
    assert read_text(save((mark + text).encode(encoding))) == text


@with_and_without_a_mark
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("bad", "cause"), [("\0", "holds a NUL byte"), ("\udc00", r"valid UTF-\d+(-[LB]E)?\.")])
def test_what_is_not_text_is_refused_at_its_line(save, mark, encoding, bad, cause):
    with pytest.raises(InvalidInputError, match=cause) as raised:
        read_text(save(f"{mark}a: 1\r\n\r\n{bad}\r\nb: 2".encode(encoding, "surrogatepass")))
    assert raised.value.line == 3


@pytest.mark.parametrize("typed", ["yes", "No", "1.0", "1.10", "010", "0x1F", "1_000", "12:30", "2030-01-02"])
def test_text_is_kept_as_typed(save, typed):
    path = save(f"name: {typed}\nitems: [{typed}, {{colour: {typed}}}]\nassertions: [{{type: equals, value: {typed}}}]")
    read = read_document(path).validate(Outer)
    assert [read.name, read.items[0], read.items[1].colour, read.assertions[0].value] == [typed] * 4


def test_data_has_yaml_types_and_an_alias_can_be_both_text_and_number(save):
    document = read_document(save("a: &x {mode: 0644, on: yes, day: 2030-01-02}\nb: {<<: *x, mode: 1}"))
    assert document.data["a"] == {"mode": 420, "on": True, "day": "2030-01-02"}
    assert document.data["b"] == document.data["a"] | {"mode": 1}
    assert read_document(save("colour: &n 7\nsize: *n")).validate(Inner) == Inner(colour="7", size=7)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.yaml", "a: 1\nb: 2\na: 3", 3, "'a' appears twice"),
        ("a.json", '{"x": [{"a": 1},\n{"a": 1,\n"\\u0061": 2}]}', 3, "'a' appears twice"),
        ("a.yaml", "a: 1\nb: .nan", 2, "not a finite number"),
        ("a.jsonl", '{}\n{"a": NaN}', 2, "not a finite number"),
        ("a.json", '{"a": "NaN",\n"b": 1e999}', 2, "not a finite number"),
        ("a.json", "9" * 5000, 1, "not a finite number"),
        ("a.yaml", BOMB, 7, "Aliases expand"),
        ("a.yaml", "a: &a [*a]", 1, "no complete anchor"),
        ("a.yaml", "[" * 100_000, 1, "nested more than"),
        ("a.json", "[" * 100_000, 1, "nested more than"),
        ("a.json", "[" * 65 + "]" * 65, 1, "nested more than"),
        ("a.yaml", "a: !!python/name:os.getcwd ''", 1, "not supported"),
        ("a.yaml", "a: !!int x", 1, "not a valid"),
        ("a.yaml", "a: 1\nb: {{ name }}", 2, "key must be text"),
        ("a.yaml", "a:\n\t- b", 2, "not valid YAML"),
        ("a.yaml", "```yaml\na: 1\n```", 1, "code fence"),
        ("a.yaml", "a: 1\nb:\u00a02\nc: 3", 3, "no-break space"),
        ("a.yaml", "a: 1\nb: \x1b", 2, "cannot hold"),
        ("a.json", '{"a": 1,\n}', 2, "not valid JSON"),
        ("a.yaml", b"a: 1\nb: caf\xe9", 2, "not valid UTF-8"),
        ("a.yaml", "\n# nothing\n", 1, "empty"),
        ("a.yaml", "a: 1\n---\nb: 2", 3, "second document"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_with_file_line_and_cause(save, name, content, line, cause):
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        read_document(save(content, name))
    assert (refusal.value.file.name, refusal.value.line) == (name, line)
    assert refusal.value.remedy


@pytest.mark.parametrize(
    ("name", "text", "line", "advice"),
    [
        ("a.yaml", "items: []\nnmae: x", 2, "Did you mean 'name'"),
        ("a.yaml", "items:\n- x\n- size: 1\n  color: red", 4, "Did you mean 'colour'"),
        ("a.yaml", "by_name:\n  one:\n    sise: 1", 3, "Did you mean 'size'"),
        ("a.yaml", "assertions:\n- type: json_has_keys\n  key: [a]", 3, "Did you mean 'keys'"),
        ("a.yaml", "assertions:\n- type: contians\n  value: a", 2, "Did you mean 'contains'"),
        ("a.yaml", "assertions:\n- type: max_steps\n  value: yes", 3, "not true or false"),
        ("a.yaml", "assertions:\n- type: forbidden_tools\n  tools: []", 3, "is empty"),
        ("a.json", '{"items": [[],\n"x",\n{"size": 1,\n"color": 2}]}', 4, "Did you mean 'colour'"),
        ("a.json", '{\n"name": 1.0}', 2, "Put it in quotes"),
    ],
)
def test_mistakes_are_located_and_explained(save, name, text, line, advice):
    with pytest.raises(InvalidInputError, match=advice) as refusal:
        read_document(save(text, name)).validate(Outer)
    assert refusal.value.line == line


def test_half_a_surrogate_pair_becomes_storable(save):
    assert read_document(save('["\\ud83d", "\\ud83d\\ude00"]', "a.json")).data == ["\ufffd", "😀"]


def test_size_limit_and_unreadable_paths(save, tmp_path):
    assert read_text(save("a\r\nb"), limit=4) == "a\nb"
    for path, cause in (
        (save("12345"), "larger than"),
        (tmp_path, "cannot be read"),
        (tmp_path / "no", "cannot be read"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            read_text(path, limit=4)


VALUES = st.recursive(
    st.booleans() | st.integers(-99, 99) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc1", max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(VALUES)
def test_what_libraries_write_is_read_back(tmp_path_factory, value):
    for name, text in (("a.json", json.dumps(value)), ("a.yaml", yaml.safe_dump(value))):
        assert [it.data for it in parse_documents(text, tmp_path_factory.getbasetemp() / name)] == [value]
