import pytest

from actionkernels.errors import FileError
from actionkernels.trajectories.boxes import read_boxes


@pytest.mark.parametrize(
    "text",
    [
        "0 1.5 2 30 40 0.9\n1\n2 1 2 3 4 -1 5 6 7 8 1\n",
        "\ufeff1\t1.5\t2\t30\t40\t0.9\r\n\r\n2\r\n3 1 2 3 4 -1 5 6 7 8 1",
        "People\nframe,left,top,right,bottom,score\n0,1.5,2,30,40,0.9,,,,,\n1,,,,,,,,,,\n,,\n2,1,2,3,4,-1,5,6,7,8,1\n",
        '0;1,5;2;30;40;0,9\n1;;;;;\n"2";"1";2;3;4;-1;5;6;7;8;1\n',
    ],
)
def test_ways_to_save_the_same_boxes(tmp_path, text):
    (tmp_path / "people.bb").write_bytes(text.encode())
    boxes = [frame.tolist() for frame in read_boxes(tmp_path / "people.bb")]
    assert boxes == [[[1.5, 2, 30, 40]], [], [[1, 2, 3, 4], [5, 6, 7, 8]]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no line starts with a frame number"),
        (b"0\n1 1 2 3 4\n", "line 2: 4 values"),
        (b"0 1 2 3 x 1\n", "line 1: 'x' is not a number"),
        (b"0 1 2 3 nan 1\n", "'nan' is not a number"),
        (b"0 50 50 20 20 1\n", "ends before it starts"),
        (b"0\n2\n", "line 2: expected frame 1, not 2"),
        (b"0\n0\n", "line 2: expected frame 1, not 0"),
        (b"\xff\xfe0\x00", "UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "people.bb").write_bytes(content)
    with pytest.raises(FileError, match=rf"people\.bb: .*{cause}"):
        read_boxes(tmp_path / "people.bb")
