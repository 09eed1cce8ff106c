import pytest

from attention_nodes import AttentionError
from attention_nodes.io.class_names import class_names

NAMES = {0: "person", 1: "traffic light", 2: "no"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("coco.names", "person\ntraffic light\nno\n"),
        ("labels", "\ufeffperson \r\ntraffic light\r\nno\r\n\r\n"),
        ("data.yaml", "nc: 3\nnames: ['person', traffic light, no]\n"),
        ("data.YML", "names:\n  2: no\n  0: person\n  1: traffic light  # a comment\n"),
        ("yolo.json", '{\n\t"mappings": {"labels": ["person", "traffic light", "no"]}}'),
    ],
)
def test_each_kind_of_file_gives_the_same_names(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert class_names(str(tmp_path / name)) == NAMES


def test_a_list_counts_from_0_and_a_blank_keeps_its_number():
    assert class_names("person, traffic light,no,") == NAMES
    assert class_names(",cup,tv/monitor") == {1: "cup", 2: "tv/monitor"}
    assert class_names("cup") == {0: "cup"}
    assert class_names("") == {}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", None, "No such file"),
        ("a.txt", "\n\n", "no name"),
        ("a.yaml", "nc: 2", "lacks 'names'"),
        ("a.yaml", "names: cup", "not a list"),
        ("a.yaml", "names: [cup", "not a YOLO data file"),
        ("a.json", "{}", "`labels` under `mappings`"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, text, words):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(AttentionError, match=f"(?s){name}: .*{words}"):
        class_names(str(tmp_path / name))
