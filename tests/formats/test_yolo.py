import pytest
from PIL import Image

from floorplan_eval import (
    FloorplanError,
    FloorplanWarning,
    evaluate,
    load_floorplan,
    load_floorplans,
)
from tests.formats.writers import picture, save
from tests.shapes import door, plan, write_lines

pytest.importorskip("yaml")

GAP = "0 0.5 0.5 0.3 0.06"  # 60 × 6 at (100, 50) in a picture of 200 × 100


def data_set(root, lines=GAP, split="valid", names="['door', 'window']"):
    save(root / "data.yaml", f"train: ../train/images\nval: ../valid/images\nnames: {names}\n")
    picture(root / split / "images" / "a.jpg")
    return save(root / split / "labels" / "a.txt", lines)


@pytest.mark.parametrize(
    ("line", "score"),
    [
        (GAP, None),
        (f"{GAP} 0.75", 0.75),
        ("0 .35 .47 .65 .47 .65 .53 .35 .53", None),
        ("0 .35 .47 .65 .47 .65 .53 .35 .53 .35 .47 0.75", 0.75),
        (f"{GAP}\n{GAP}\n", None),
        (f"Plan 7\nclass x y w h\n{GAP} # front", None),
        ("\ufeff# doors\r\n\r\n0.0,\t0.5, 0.5, 3e-1, 0.06 \r\n", None),
    ],
)
def test_boxes_and_polygons_with_or_without_a_confidence(line, score, tmp_path):
    (found,) = load_floorplan(data_set(tmp_path, line)).doors_windows
    assert (*found.position, found.width) == pytest.approx((100, 50, 60))
    assert (found.type, found.score) == ("door", score)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 100 50 60 6", "from 0 to 1"),
        ("#REF! 0.5 0.5 0.3 0.06", "must be a number"),
        ("0 0.5 0.5 0.3", "a box or a polygon"),
        ("2 0.5 0.5 0.3 0.06", "the class 2"),
        ("0.5 0.5 0.3 0.06 1", "whole number"),
        ("0 0,5 0,5 0,3 0,06", "must be a number"),
    ],
)
def test_a_wrong_line_is_named(line, message, tmp_path):
    with pytest.raises(FloorplanError, match=rf"a\.txt: line 2.*{message}"):
        load_floorplan(data_set(tmp_path, f"{GAP}\n{line}"))


def test_data_yaml_stands_for_val_and_a_folder_of_splits_is_ambiguous(tmp_path):
    data_set(tmp_path, names="{0: window, 1: no}")
    data_set(tmp_path, "", "train", "{0: window, 1: no}")
    assert load_floorplans(tmp_path / "data.yaml")["a"].doors_windows[0].type == "window"
    assert load_floorplans(tmp_path / "train")["a"].doors_windows == []
    with pytest.raises(FloorplanError, match="'train/labels', 'valid/labels'"):
        load_floorplans(tmp_path)


def test_a_picture_without_labels_is_an_empty_plan(tmp_path):
    data_set(tmp_path)
    picture(tmp_path / "valid" / "images" / "b.png")
    assert [len(each.doors_windows) for each in load_floorplans(tmp_path).values()] == [1, 0]


def test_labels_beside_their_pictures_take_classes_txt(tmp_path):
    save(tmp_path / "classes.txt", "window\r\ndoor\r\n")
    save(tmp_path / "a.txt", GAP)
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned by a quarter
    picture(tmp_path / "a.jpg", (100, 200), exif=exif)
    found = load_floorplans(tmp_path)["a"]
    assert (found.doors_windows[0].type, found.image_size) == ("window", (200, 100))


def test_a_run_takes_names_and_sizes_from_the_truth(tmp_path):
    data_set(tmp_path / "set")
    run = save(tmp_path / "runs" / "predict" / "labels" / "a.txt", f"{GAP} 0.9").parents[1]
    assert evaluate(run, tmp_path / "set" / "data.yaml").metrics["door/f1"] == 1
    ours = write_lines(tmp_path / "t.jsonl", [plan(door(100, 50), id="a", image_size=[200, 100])])
    with pytest.raises(FloorplanError, match="classes="):
        evaluate(run, ours)
    assert evaluate(run, ours, classes=["door"], match_radius=0.01).metrics["door/f1"] == 1
    with pytest.raises(FloorplanError, match="nor has the truth an image_size"):
        evaluate(run, write_lines(ours, [plan(door(100, 50), id="a")]), classes=["door"])


def test_a_run_that_detected_nothing_scores_nothing(tmp_path):
    data_set(tmp_path / "set")
    (tmp_path / "predict" / "labels").mkdir(parents=True)
    assert evaluate(tmp_path / "predict", tmp_path / "set").metrics["door/fn"] == 1


def test_without_any_size_coordinates_stay_shares_with_a_warning(tmp_path):
    with pytest.warns(FloorplanWarning, match="no picture"):
        found = load_floorplan(save(tmp_path / "a.txt", GAP), classes=["door"])
    assert (found.image_size, found.doors_windows[0].position) == ((1, 1), (0.5, 0.5))


@pytest.mark.parametrize(
    ("names", "message"),
    [("[" * 5000, "nested deeper"), ("[door", "not valid YAML"), ("3", "a list")],
)
def test_a_wrong_data_yaml_is_named(names, message, tmp_path):
    with pytest.raises(FloorplanError, match=rf"data\.yaml.*{message}"):
        load_floorplan(data_set(tmp_path, names=names))
