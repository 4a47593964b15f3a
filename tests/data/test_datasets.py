import json
import shutil

import pytest

from crackkit import CrackkitError
from crackkit.data.datasets import dataset_class_names, load_dataset
from crackkit.formats.labels import rasterise
from tests.builders import save
from tests.datasets.sets import coco, scene, write


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("images", {"file_name": "gone.png"}, "gone.png is missing"),
        ("annotations", {"segmentation": [[1, 1, 5, 5]]}, "under three"),
        ("annotations", {"segmentation": []}, "no segmentation"),
        ("annotations", {"segmentation": {"size": [96, 160], "counts": "5"}}, "runs do not fit"),
        ("annotations", {"category_id": 9}, "not listed"),
        ("annotations", {"image_id": 9}, "not listed"),
        ("annotations", {"id": 2}, "used twice"),
        ("annotations", {"iscrowd": 1, "attributes": {}}, "1 annotations have iscrowd 1"),
        ("images", {"width": 5}, "another size"),
        ("categories", {"name": "rust"}, "MODEL.CLASS_NAMES"),
    ],
)
def test_a_bad_dataset_is_refused_up_front(bars_json, tmp_path, part, change, cause):
    path = shutil.copytree(bars_json.parent, tmp_path / "set") / bars_json.name
    document = json.loads(path.read_text())
    document[part][0] |= change
    path.write_text(json.dumps(document), encoding="utf-8-sig")
    with pytest.raises(CrackkitError, match=cause):
        load_dataset(str(path), ["crack"])


def test_a_line_reaches_training_as_a_trace_among_unknown_pixels(tmp_path):
    save(tmp_path / "a.jpg", scene(0))
    path = write(tmp_path / "a.json", coco("a.jpg", {"lines": [[20, 50, 119, 50]]}))
    line, margin = load_dataset(str(path), ["crack"])[0]["annotations"]
    assert (line["bbox"], line["iscrowd"], margin["iscrowd"]) == ([20, 50, 100, 1], 0, 1)
    assert rasterise([margin["segmentation"]], (96, 160))[:, 60].sum() == 17


def test_classes_follow_the_data_and_images_keep_their_own(tmp_path):
    save(tmp_path / "a.jpg", scene(0))
    paths = []
    for k, names in enumerate([["rust", "crack", "_background_"], ["crack", "moss", "moss"]]):
        document = coco("a.jpg", categories=[{"id": i, "name": n} for i, n in enumerate(names)])
        document["images"][0]["class_name"] = "damaged"
        paths.append(str(write(tmp_path / f"{k}.json", document)))
    names = dataset_class_names(paths)
    assert names == ["rust", "crack", "moss"]
    (record,) = load_dataset(paths[1], names)
    assert (record["class_name"], record["annotations"][0]["category_id"]) == ("damaged", 2)
