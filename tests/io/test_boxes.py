import json

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probvision.io import read_boxed, read_boxes

BOXES = {"a.jpg": [[10, 20, 30, 45], [1.5, 2, 3, 4]], "b.jpg": [[7, 8, 9, 12]]}
VIA = '{},9,{{}},1,0,"{{""name"":""rect"",""x"":{},""y"":{},""width"":{},""height"":{}}}","{{}}"'
TABLES = {
    "plain": "image,x,y,width,height\na.jpg,10,20,30,45\na.jpg,1.5,2,3,4\nb.jpg,7,8,9,12",
    "by hand": "My boxes\n\nPhoto;X;Y;Width (px);Height (px)\na.jpg;10;20;30;45\n;1,5;2;3;4\n\n"
    "b.jpg;7;8;9;12\n;;;;",
    "TensorFlow": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,80,70,cat,10,20,40,65\n"
    "a.jpg,80,70,Cat,1.5,2,4.5,6\nb.jpg,80,70,cat,7,8,16,20",
    "makesense": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width\n"
    "cat,10,20,30,45,a.jpg,80\ncat,1.5,2,3,4,a.jpg,80\ncat,7,8,9,12,b.jpg,80",
    "ImageJ": " \tLabel\tX\tY\tBX\tBY\tWidth\tHeight\n1\ta.jpg\t25\t42\t10\t20\t30\t45\n"
    "2\ta.jpg\t3\t4\t1.5\t2\t3\t4\n3\tb.jpg\t11\t14\t7\t8\t9\t12",
    "centres": "name,x_center,y_center,w,h\na.jpg,25,42.5,30,45\na.jpg,3,4,3,4\nb.jpg,11.5,14,9,12",
    "VIA": "filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,"
    "region_attributes\n"
    + "\n".join(VIA.format(name, *box) for name in BOXES for box in BOXES[name]),
}


def lists(boxes):
    return {name: some.tolist() for name, some in boxes.items()}


def voc(name, boxes, size=(80, 70)):
    things = "".join(
        f"<object><name>cat</name><part><bndbox><xmin>0</xmin></bndbox></part><bndbox><ymin>{y}"
        f"</ymin><xmin>{x}</xmin><xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
        for x, y, w, h in boxes
    )
    sides = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><filename>{name}</filename>{sides}{things}</annotation>"


def coco(boxes):
    images = [{"id": 5 - index, "file_name": name} for index, name in enumerate(boxes)]
    marks = [
        {"image_id": image["id"], "category_id": 1, "bbox": box}
        for image in images
        for box in boxes[image["file_name"]]
    ]
    marks.append({"image_id": 5, "category_id": 2, "bbox": [0, 0, 5, 5]})
    kinds = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    return json.dumps({"images": images, "annotations": marks, "categories": kinds})


@pytest.fixture
def folder(tmp_path):
    for level, name in enumerate(["a.jpg", "b.jpg", "c.jpg", "d.jpg"]):
        PIL.Image.new("L", (80, 70), 50 * level).save(tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("tool", TABLES)
def test_each_tool_s_table_gives_the_same_boxes(tmp_path, tool):
    (tmp_path / "boxes.csv").write_text(TABLES[tool], encoding="utf-8-sig")
    assert lists(read_boxes(tmp_path / "boxes.csv")) == BOXES


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(1, 5000), min_size=4, max_size=4), min_size=1, max_size=4))
def test_the_three_formats_agree(tmp_path_factory, boxes):
    folder = tmp_path_factory.mktemp("boxes")
    rows = [",".join(map(str, ["a.jpg", *box])) for box in boxes]
    (folder / "a.csv").write_text("\n".join(["image,x,y,w,h", *rows]))
    (folder / "a.xml").write_text(voc("a.jpg", boxes))
    (folder / "a.json").write_text(coco({"a.jpg": boxes}))
    for name, label in [("a.csv", None), ("a.xml", None), ("a.json", "CAT")]:
        assert lists(read_boxes(folder / name, label)) == {"a.jpg": boxes}


def test_an_empty_picture_is_kept_and_an_unnamed_one_is_left_out(folder):
    (folder / "boxes.csv").write_text("file,x,y,w,h\nC.JPG,,,,\nC:\\old\\b.png,7,8,9,12\n")
    images, boxes = read_boxed(folder)
    assert [image[0, 0] for image in images] == [50, 100]
    assert boxes[0].tolist() == [[7, 8, 9, 12]]
    assert boxes[1].shape == (0, 4)


def test_a_voc_file_belongs_to_the_picture_of_its_own_name_and_size(folder):
    (folder / "b.xml").write_text(voc("a.jpg", BOXES["b.jpg"]))
    (image,), (boxes,) = read_boxed(folder)
    assert image[0, 0] == 50
    np.testing.assert_array_equal(boxes, BOXES["b.jpg"])
    (folder / "b.xml").write_text(voc("b.jpg", BOXES["b.jpg"], size=(70, 80)))
    with pytest.raises(ValueError, match="turned or resized"):
        read_boxed(folder)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", "a.jpg,1,2,30,40\nb.jpg,1,2,30,40", "header must name"),
        ("x.csv", "image,x,y,w,h\na.jpg,1,2,3,4\na.jpg,1,2,,4", "line 3 needs four numbers"),
        ("x.csv", "image,x,y,w,h\na.jpg,1,2,wide,4", "'w' must hold only numbers"),
        ("x.csv", "image,x,y,w,h\ne.jpg,1,2,3,4", "'e.jpg', which is not in"),
        ("x.csv", "image,x,y,w,h\nu/a.jpg,1,2,3,4\nv/a.jpg,1,2,3,4", "two pictures called"),
        ("x.json", coco(BOXES), "several kinds.*cat.*dog"),
        ("x.json", "[1]", "not a COCO file"),
        ("x.xml", "<annotation>", "not a Pascal VOC file"),
    ],
)
def test_bad_files_are_named(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        read_boxed(folder)
