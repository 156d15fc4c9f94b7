import pytest

from panelplan import AmbiguousInput, loading, read_cohort
from panelplan.ui.data import quality
from tests.planted import is_case, measured, part
from tests.ui.planner import (
    EXPRESSION,
    SHEET,
    drop,
    enter,
    find,
    in_use,
    links,
    matrix_of,
    press,
    remove,
    said,
    sheet_of,
    space,
    upload,
    visit,
)

PAIRS = [*"abcdefghijkl" * 2]


@pytest.fixture
def chosen(app):
    """With choices that are not the defaults."""
    upload(app, measured("log", donor=[*"aabbccddeeffgghhiijjkkll"], site=[*"xy" * 12]))
    press(app, "Swap cases and controls")
    enter(app, "selectbox", "Patient column", "site")
    enter(app, "selectbox", "Patient column", "donor")
    enter(app, "selectbox", "Normalisation", "quantile")
    enter(app, "multiselect", "Samples to leave out", ["s000"])
    space(app).edit({"goal.study_size": 40, "method.genes.excluded": ("g0001",)})
    assert (in_use(app).classes, len(in_use(app).y)) == (("tumour", "normal"), 23)
    return app


def test_the_example_is_one_click_away(app):
    assert in_use(app) is None
    press(app, "Use the example")
    assert in_use(app).classes == ("NEG", "BCR/ABL")
    assert "37 patients" in app.success[0].value
    assert len(app.get("plotly_chart")) == 2


def test_a_matrix_asks_for_its_sheet(app):
    cohort = measured("counts", patient=PAIRS)
    upload(app, cohort, sheet=False)
    assert "Upload a sample sheet" in app.info[0].value
    drop(app, SHEET, "sheet.csv", sheet_of(cohort))
    assert (in_use(app).classes, in_use(app).groups.max()) == (("normal", "tumour"), 11)
    enter(app, "selectbox", "Patient column", "")
    assert in_use(app).groups is None
    assert "12 patients gave more than one sample" in app.warning[0].value


def test_a_label_coded_in_numbers_among_the_genes_can_be_chosen(app):
    table = measured("log").values.assign(resp=is_case(24) * 1).rename_axis("sample")
    drop(app, EXPRESSION, "table.csv", table.to_csv().encode())
    enter(app, "selectbox", "Group column", "resp")
    assert (in_use(app).classes, len(in_use(app).genes)) == (("0", "1"), 300)


def test_labels_merge_and_a_label_is_in_one_group_only(app):
    upload(app, measured("log", **{"class": [*"abc" * 8]}))
    assert in_use(app) is None
    enter(app, "multiselect", "Cases", ["a", "b"])
    enter(app, "multiselect", "Controls", ["c"])
    assert in_use(app).classes == ("c", "a + b")
    enter(app, "multiselect", "Controls", ["c", "b"])
    assert in_use(app).classes == ("b + c", "a")


def test_choices_survive_another_page_and_a_rerun_computes_nothing(chosen, monkeypatch):
    dataset = in_use(chosen)
    for module, step in (
        (loading.reading, "read_cohort"),
        (loading.data, "prepare"),
        (quality, "check_quality"),
    ):
        monkeypatch.setattr(module, step, lambda *_, **__: pytest.fail("computed again"))
    visit(visit(chosen, "tradeoff"), "data")
    assert in_use(chosen) is dataset
    assert find(chosen.multiselect, "Cases").value == ["normal"]
    assert find(chosen.selectbox, "Normalisation").value == "quantile"


def test_a_wrong_file_blocks_the_other_pages_and_its_removal_loses_nothing(chosen):
    before = space(chosen).plan
    assert "is a PDF" in said(drop(chosen, EXPRESSION, "paper.pdf", b"%PDF-1.7").error)
    assert "paper.pdf is a PDF" in said(visit(chosen, "tradeoff").info)
    assert links(chosen) == ["Go to Data"]
    remove(visit(chosen, "data"), "expression", index=1)
    assert (space(chosen).plan, space(chosen).notices) == (before, ())
    assert "Ready" in said(chosen.success)


def test_another_cohorts_sheet_is_a_message_and_the_right_one_loses_nothing(chosen):
    before = space(chosen).plan
    drop(chosen, SHEET, "other.csv", b"sample,arm\nx1,a\nx2,b\nx3,a\nx4,b\n")
    assert (len(chosen.error), in_use(chosen)) == (1, None)
    drop(chosen, SHEET, "sheet.csv", before.pilot.sheet.data)
    assert space(chosen).plan == before


def test_a_corrected_matrix_keeps_the_sheet_and_says_what_lapsed(chosen):
    before = space(chosen).plan
    visit(visit(chosen, "tradeoff"), "data")
    corrected = part(measured("log", seed=1), genes=slice(2, None))
    drop(chosen, "In place of matrix.csv", "corrected.csv", matrix_of(corrected))
    now = space(chosen).plan
    assert [file.name for file in now.pilot.uploads] == ["corrected.csv", "sheet.csv"]
    assert (now.data, now.goal, now.pilot.answers) == (
        before.data,
        before.goal,
        before.pilot.answers,
    )
    assert "no longer ruled out: g0001" in said(chosen.warning)
    assert space(press(chosen, "Undo the upload of corrected.csv")).plan == before
    assert space(press(chosen, "Redo the upload of corrected.csv")).plan == now


def test_uploads_add_up_and_many_are_listed_in_one_box(app):
    cohort = measured("log")
    for start in range(0, 24, 4):
        drop(app, EXPRESSION, f"run{start}.csv", matrix_of(part(cohort, slice(start, start + 4))))
    assert len(in_use(drop(app, SHEET, "sheet.csv", sheet_of(cohort))).y) == 24
    remove(enter(app, "selectbox", "6 expression files", 2), "expression")
    assert {*cohort.values.index} - {*in_use(app).samples} == {"s008", "s009", "s010", "s011"}


def test_the_example_over_ones_own_study_can_be_undone(chosen):
    before = space(chosen).plan
    press(chosen, "Use its 12 + 12 pilot")
    assert "has taken the place of matrix.csv, sheet.csv" in said(chosen.warning)
    assert space(press(chosen, "Undo this change")).plan == before
    assert find(chosen.multiselect, "Samples to leave out").value == ["s000"]


def test_the_example_outlasts_a_wrong_file_and_leaves_nothing_to_a_right_one(app):
    example = space(press(app, "Use its 12 + 12 pilot")).plan
    remove(drop(app, EXPRESSION, "paper.pdf", b"%PDF-1.7"), "expression")
    assert space(app).plan == example
    assert space(upload(app, measured("log"))).plan.goal.study_size is None
    assert in_use(remove(app, "expression")) is None


def test_a_refused_choice_can_be_undone(app):
    dataset = in_use(upload(app, measured("log", plate=is_case(24))))
    enter(app, "selectbox", "Adjust for a batch", "plate")
    assert (len(app.error), in_use(app)) == (1, None)
    assert in_use(press(app, "Undo the change to “Adjust for a batch”")) is dataset
    assert "No design will be given" in app.warning[0].value  # the plate is the class


def test_an_ambiguous_file_becomes_a_question_whose_answer_can_be_changed(app, monkeypatch):
    def unsure(*files, scale=None, **options):
        if scale is None:
            raise AmbiguousInput("Counts or not?", option="scale", choices=["counts", "linear"])
        return read_cohort(*files, scale=scale, **options)

    monkeypatch.setattr(loading.reading, "read_cohort", unsure)
    upload(app, measured("counts"))
    assert find(app.selectbox, "Counts or not?").value is None
    for label, scale, transform in (("Counts", "counts", "log2"), ("Scale", "linear", "arcsinh")):
        enter(app, "selectbox", label, scale)
        assert in_use(app).preprocessor.recipe.transform == transform


def test_the_planner_overrules_the_reader(app):
    cohort = measured("log")
    gene = cohort.values.columns[0]
    cohort.values["ERCC-00002"] = cohort.values[gene] + 1
    upload(app, cohort)
    first = app.dataframe[0].value.iloc[0].tolist()
    assert first == ["ERCC-00002", "Set aside as spike-in controls"]
    enter(app, "multiselect", "Samples to leave out", ["s000"])
    enter(app, "multiselect", "Use after all", ["ERCC-00002"])
    enter(app, "multiselect", "Set aside as well", [gene, "s000"])
    assert ("ERCC-00002" in in_use(app).genes, gene in in_use(app).genes) == (True, False)
    assert len(in_use(app).y) == 23


def test_reference_genes_can_be_named(app):
    cohort = measured("counts")
    genes = tuple(cohort.values.sum().nlargest(2).index)
    enter(upload(app, cohort), "multiselect", "Reference genes to normalise by", genes)
    recipe = in_use(app).preprocessor.recipe
    assert (recipe.normalisation, set(recipe.references)) == ("loading", set(genes))


def test_one_sample_is_a_question(app):
    drop(app, EXPRESSION, "A.txt", b"TP53\t5\nMYC\t90\nEGFR\t0\n")
    assert "Only one sample was read" in app.warning[0].value
    assert in_use(app) is None


def test_a_technical_difference_can_be_declared_biological(app):
    upload(app, measured("log", batch=is_case(24)))
    assert "No design will be given" in app.warning[0].value
    assert not app.success
    enter(app, "checkbox", "I know this", True)
    assert (in_use(app).technical, len(app.success)) == (None, 1)
    assert in_use(enter(app, "checkbox", "I know this", False)).technical


def test_a_finding_has_its_cure_beside_it_and_twenty_levels_can_be_coloured(app):
    uneven = [*"a" * 15, *"b" * 5, *"a" * 6, *"b" * 14]
    cohort = measured("log", 40, batch=uneven, ward=[f"w{i % 20}" for i in range(40)])
    cohort.values.iloc[3] = cohort.values.iloc[3].to_numpy()[::-1]
    settings = find(upload(app, cohort).expander, "Settings")
    for kind, label in (
        ("multiselect", "Samples to leave out"),
        ("selectbox", "Adjust for a batch"),
    ):
        outside = {box.key for box in getattr(app, kind) if box.label == label}
        (key,) = outside - {box.key for box in getattr(settings, kind)}
        getattr(app, kind)(key).set_value(["s003"] if kind == "multiselect" else "batch").run()
        settings = find(app.expander, "Settings")
    assert (len(in_use(app).y), in_use(app).preprocessor.recipe.batch) == (39, "batch")
    assert "ward" in find(app.selectbox, "Colour by").options
