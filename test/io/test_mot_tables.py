"""MOT files as spreadsheets save them."""

import pytest

from attention_nodes import AttentionError, Box
from attention_nodes.io.datasets.mot import TrackBox, read_detections, read_tracks


def written(folder, text):
    (path := folder / "gt.csv").write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "2,7,1190.5,90.25,56,72",
        "2;7;1190,5;90,25;56;72;;\r\n;;;;\r\n",
        "2\t7\t1190,5\t90,25\t56\t72",
        "2 7 1190,5 90,25 56 72",
        '2,7,"1190,5","90,25",56,72',
        '2,7,"1,190.5",90.25,56,72',
        "2;7;1.190,5;90,25;56;72",
        "2;7;1\u202f190,5;90,25;56;72",
        "2.0e+00 7.0e+00 1.1905e+03 9.025e+01 5.6e+01 7.2e+01",
        "\ufeffsep=;\nTracks of 3 May;;\nframe;id;bb_left;bb_top;bb_width;bb_height\n2;7;1190,500;90,250;56;72",
    ],
)
def test_every_spelling_gives_the_same_box(tmp_path, text):
    box = Box(1190.5, 90.25, 56, 72)
    assert read_tracks(path := written(tmp_path, text)) == {1: [TrackBox(7, "", box, True)]}
    assert read_detections(path) == {1: [(box, 1.0)]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2;7;1.190;90;56;72", "line 1: 1.190 may have decimals or thousands"),
        ("2;7;190,5;90.25;56;72", "line 1: '90.25' is not a number with a decimal comma"),
        ("1,7,1,1,5,5\n2,7,#N/A,90,56,72", "line 2: '#N/A' is not a number"),
        ("frame,id,x1,y1,x2,y2\n2,7,190,90,246,162", "its columns are frame, id, x1, y1, x2, y2"),
        ("frame,id,cx,cy,w,h\n2,7,190,90,56,72", "its columns are"),
        ("2,190.5,90,56,72,1", "line 1: give frame, id"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, words):
    with pytest.raises(AttentionError, match=words):
        read_tracks(written(tmp_path, text))
