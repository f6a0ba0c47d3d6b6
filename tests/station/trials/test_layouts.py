from tests.support import trial
from tests.support.greenhouse import HOLES, radii


def layout(house, name="label"):
    return [plant[name] for plant in house.items(f"/crops/{house.crop()['id']}/layout")]


def comparison(house, query=""):
    return house.get(f"/crops/{house.crop()['id']}/comparison{query}")


def test_a_sheet_is_saved_once_corrected_and_undone(house):
    first = trial.upload(house, trial.sheet())
    assert (first["plants"], layout(house)) == (12, list(trial.LABELS))
    assert trial.upload(house, trial.sheet())["upload_id"] is None

    second = trial.upload(house, b"plant,label\n1,new\n2,")
    assert layout(house)[:3] == ["new", "", "3E5"]
    assert layout(house, "treatment") == list(trial.MIXED)
    house.send("DELETE", f"/uploads/{second['upload_id']}")
    assert layout(house) == list(trial.LABELS)
    house.send("DELETE", f"/uploads/{first['upload_id']}")
    assert layout(house, "laid_out") == [False] * 12


def test_a_bad_row_saves_nothing(house):
    refusal = trial.upload(house, b"plant,label\n1,A\n13,B", status=422)
    assert 'row 3: this crop has no plant "13"' in refusal["detail"]
    assert "a second label" in trial.upload(house, b"plant,label\n1,A\n1,B", status=422)["detail"]
    assert layout(house) == [""] * 12


def test_the_downloaded_layout_uploads_as_it_is(house):
    trial.upload(house, trial.sheet(dose=["-1"] * 12))
    for suffix in ("csv", "xlsx"):
        again = trial.upload(house, trial.download(house, f"layout.{suffix}"))
        assert again == {"plants": 12, "upload_id": None}


def test_typing_changes_only_what_is_sent(house):
    house.set_crop(variety="Rex")
    trial.upload(house, trial.sheet())
    address = f"/plants/{house.plant(1)['id']}/layout"
    typed = house.send("PATCH", address, excluded="border", columns={"Seed lot": "4"})
    assert (typed["label"], typed["variety"], typed["excluded"]) == ("007", "Rex", "border")
    assert typed["columns"] == {"seed_lot": "4"}
    assert house.send("PATCH", address, excluded="")["excluded"] == ""


def test_a_label_stays_with_a_plant_that_is_moved_and_joined(house):
    trial.upload(house, trial.sheet())
    first = house.plant(1)["id"]
    for day in (5, 6, 7, 8):
        house.show(day, radii(day, HOLES[1:]) | {(100, 100): 17})
    moved = house.plant(13)["id"]
    house.send("POST", f"/plants/{first}/join", plant_id=moved)
    days = [
        row["date"]
        for row in trial.table(trial.download(house, "plant-days.csv"))
        if row["label"] == "007"
    ]
    assert days == [house.day(day) for day in (0, 2, 4, 5, 6, 7, 8)]


def test_more_pictures_of_the_same_plants_narrow_nothing(house):
    trial.upload(house, trial.sheet(blocks=None))
    before = comparison(house)
    trial.grow(house, [4 + hour / 240 for hour in range(1, 4)])
    assert comparison(house) == before
    assert [(g["levels"], g["replicate"], g["days"][-1]["n"]) for g in before["groups"]] == [
        (["A"], "plant", 6),
        (["B"], "plant", 6),
    ]
    assert before["warnings"] == []


def test_left_out_plants_do_not_count(house):
    trial.upload(house, trial.sheet(excluded=["border", *[""] * 11]))
    groups = comparison(house)["groups"]
    assert [(g["replicate"], g["days"][-1]["n"], g["days"][-1]["plants"]) for g in groups] == [
        ("block", 3, 5),
        ("block", 3, 6),
    ]


def test_it_warns_of_a_treatment_on_one_side(house):
    trial.upload(house, trial.sheet(trial.HALVES))
    (warning,) = comparison(house)["warnings"]
    assert "treatment is confounded with the place" in warning
    assert warning in house.client.get(f"/crops/{house.crop()['id']}/trial").text.replace(
        "&#39;", "'"
    )


def test_crops_under_two_cameras_are_one_trial(house):
    trial.grow(house, (0, 2, 4), camera="east")
    trial.upload(house, trial.sheet("A" * 12), crop=0)
    trial.upload(house, trial.sheet("B" * 12))
    address = f"/crops/{house.crop()['id']}/trial"
    house.send("POST", address, crop_id=house.crop(0)["id"])
    (warning,) = comparison(house)["warnings"]
    assert "treatment is confounded with the camera" in warning
    assert len(trial.table(trial.download(house, "plant-days.csv", whole_trial=True))) == 72
    house.send("DELETE", address)
    assert [group["levels"] for group in comparison(house)["groups"]] == [["B"]]


def test_a_grower_without_a_trial_is_shown_none(house):
    crop = f"/crops/{house.crop()['id']}"
    for path in ("/", "/crops", crop, f"{crop}/calibration", f"/plants/{house.plant(1)['id']}"):
        assert "trial" not in house.client.get(path).raise_for_status().text.lower()
    trial.upload(house, trial.sheet())
    assert f"{crop}/trial" in house.client.get(crop).text
