import hashlib
import io
import json
import struct
import zipfile
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from empd_core import frontier
from panelplan import InputError, prepare
from panelplan.advice import advise
from panelplan.loading import final_model, is_study
from panelplan.report.panel_files import panel_files
from panelplan.settings import Design, Goal, Method
from panelplan.storage import open_plan, open_study, save_plan, save_study
from panelplan.storage.archive import MANIFEST
from panelplan.study import is_cached, plan_study
from tests.planted import cohort_of, log_values, measured, part
from tests.storage.planted import worked_plan

QUICK = Method(phase1_sizes=(3, 6), panel_sizes=(2, 5), repeats=10)


def assert_same(first, second):
    assert type(first) is type(second) or first == second
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, pd.DataFrame | pd.Series):
        assert first.equals(second)
    else:
        np.testing.assert_equal(first, second)


def members_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_checksums(members, version=1):
    """As another program would write the format."""
    members = {name: content for name, content in members.items() if name != MANIFEST}
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    return zipped({MANIFEST: json.dumps({"format_version": version, "sha256": sums}), **members})


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def members(version_1):
    return members_of(version_1.read_bytes())


def test_everything_comes_back(study, cohort):
    content = save_study(study, cohort)
    opened = open_study(content)
    assert_same(opened.cohort, cohort)
    for name in ("dataset", "method", "goal", "chosen", "evaluation", "forecast", "panel"):
        assert_same(getattr(opened.study, name), getattr(study, name))
    assert opened.study.designs.rows.equals(study.designs.rows)
    assert advise(opened.study).summary == advise(study).summary
    assert save_study(opened.study, opened.cohort) == content


def test_a_whole_plan_comes_back_and_gives_the_same_bytes():
    plan, study, cache = worked_plan()
    content = save_plan(plan, study, cache)
    opened = open_plan(content)
    assert opened.plan == plan and advise(opened.study) == advise(study)
    assert_same(opened.study.dataset, study.dataset)
    final = final_model(opened.plan, opened.study, opened.cached)
    assert final.files() == final_model(plan, study, cache).files()
    assert save_plan(opened.plan, opened.study, opened.cached) == content


def test_values_that_are_analysed_as_read_are_stored_once():
    cohort = cohort_of(log_values())
    content = save_study(plan_study(prepare(cohort), QUICK, Goal(reference_genes=0)), cohort)
    size = cohort.values.to_numpy().nbytes
    assert (
        sum(
            len(member) >= size
            for name, member in members_of(content).items()
            if name.endswith(".npy")
        )
        == 1
    )


@pytest.mark.parametrize("scale", ["log", "linear", "counts", "ct"])
def test_each_scale_comes_back_with_its_preprocessing(scale):
    cohort = measured(scale, n_genes=1000)
    study = plan_study(prepare(cohort), QUICK, Goal(reference_genes=0))
    opened = open_study(save_study(study, cohort))
    assert_same(opened.study.dataset, study.dataset)
    assert panel_files(opened.study.panel)["panel.gmt"] == panel_files(study.panel)["panel.gmt"]


def test_a_study_without_signal_has_no_panel_when_opened():
    cohort = cohort_of(log_values(effect=0))
    opened = open_study(save_study(plan_study(prepare(cohort), QUICK), cohort))
    assert (opened.study.design, opened.study.panel) == (None, None)


def test_the_panel_stays_when_a_later_rule_would_recommend_another(study, cohort, monkeypatch):
    recommended = replace(study, chosen=None)
    content = save_study(recommended, cohort)
    monkeypatch.setattr(frontier, "_LEAD_KEPT", 2)
    opened = open_study(content).study
    assert opened.designs.recommended is None
    assert_same(opened.panel, recommended.panel)


def test_stored_results_are_offered_only_where_they_hold(version_1):
    cohort, study = open_study(version_1.read_bytes())
    dataset, method, goal, cache = study.dataset, study.method, study.goal, study.cache_entries()
    cheaper = plan_study(dataset, method, replace(goal, budget=1), design=Design(6, 2), cache=cache)
    assert (cheaper.forecast, len(cheaper.panel.markers)) == (study.forecast, 2)
    for change in ({"target": 0.9}, {"absolute": False}, {"study_size": 40}):
        assert not is_cached(dataset, method, replace(goal, **change), cache)
    assert not is_cached(dataset, replace(method, seed=1), goal, cache)
    assert not is_cached(prepare(replace(cohort, label="class")), method, goal, cache)


def test_a_study_is_not_saved_with_another_cohort(study, cohort):
    fewer = (part(cohort, samples=slice(1, None)), part(cohort, genes=slice(1, None)))
    for other in (replace(cohort, label="site"), *fewer):
        with pytest.raises(InputError, match="other data"):
            save_study(study, other)


def test_it_is_recognised_by_content_or_else_by_name(version_1):
    assert is_study(version_1.read_bytes()[:60], "renamed.zip")
    assert is_study(b"", "STUDY.PANELPLAN")
    assert not is_study(zipped({"matrix.csv": b"gene,a"}), "matrix.zip")


@pytest.mark.parametrize("content", [b"", b"gene,a\n", zipped({"study.json": b"{}"})])
def test_a_foreign_file(content):
    with pytest.raises(InputError, match="not a study saved by PanelPlan"):
        open_study(content)


def test_a_newer_file():
    with pytest.raises(InputError, match=r"newer PanelPlan.*version 4.*Update"):
        open_study(with_checksums({"anything.bin": b""}, version=4))


@given(st.floats(0.001, 0.9999))
def test_a_truncated_file(version_1, share):
    content = version_1.read_bytes()
    with pytest.raises(InputError, match="damaged: it is cut short"):
        open_study(content[: int(share * len(content))])


@settings(max_examples=150)
@given(place=st.integers(0, 65000) | st.integers(-5000, -1), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_harmless(version_1, members, place, bit):
    content = bytearray(version_1.read_bytes())
    content[place] ^= 1 << bit
    try:
        cohort, study = open_study(bytes(content))
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert npy(study.dataset.X) == members["dataset/values.npy"]
        assert npy(cohort.values.to_numpy()) == members["cohort/values.npy"]


def test_data_changed_after_saving_does_not_keep_the_results(members):
    with pytest.raises(InputError, match=r"cohort/values\.npy was changed after saving"):
        open_study(zipped(members | {"cohort/values.npy": npy(np.ones((24, 60)))}))


def test_a_file_zipped_again(members):
    with pytest.raises(InputError, match="zipped again"):
        open_study(zipped(members, zipfile.ZIP_DEFLATED))


def test_a_huge_array_is_refused_before_memory_is_taken(members):
    header = io.BytesIO()
    declared = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(header, declared)
    with pytest.raises(InputError, match="declares another size"):
        open_study(with_checksums(members | {"cohort/values.npy": header.getvalue()}))


def test_a_huge_member_is_refused_before_memory_is_taken(version_1):
    content = bytearray(version_1.read_bytes())
    struct.pack_into("<II", content, content.rindex(b"PK\x01\x02") + 20, 2**31, 2**31)
    with pytest.raises(InputError, match="declares more data"):
        open_study(bytes(content))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("measured/auc.npy", npy(np.array([{}])), "does not hold numbers"),
        ("measured/auc.npy", npy(np.ones((2, 3, 5))), "'auc' does not fit"),
        ("measured/ranking.npy", npy(np.array([59])), "'ranking' does not fit"),
        ("study.json", b"[]", "missing or unreadable"),
        ("study.json", b"{", "unreadable"),
    ],
    ids=["pickle", "shape", "position", "no object", "no json"],
)
def test_parts_that_do_not_fit(members, name, content, reason):
    with pytest.raises(InputError, match=reason):
        open_study(with_checksums(members | {name: content}))
