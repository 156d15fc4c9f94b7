"""The files of a cohort on any page: add, replace and remove them, and say how to read them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import streamlit as st

from panelplan.cohort import Cohort, Decision, Upload
from panelplan.errors import AmbiguousInput, InputError
from panelplan.loading import Reading, read_files
from panelplan.preprocessing import Preprocessor
from panelplan.readers.scale import SCALE_LABELS
from panelplan.settings import Files
from panelplan.ui.fields import field, view
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace
from panelplan.wording import counted, listed

_ROLES = {"expression": "Expression data", "sheet": "Sample sheet", "annotation": "Annotation"}
_MOST_LISTED = 5
_NEW_SAMPLES = "New samples, measured and exported like the training data"
_NEW_SAMPLES_HINT = (
    "Upload one sample or many. Genes are matched by ID or symbol, and each sample is prepared "
    "with the training data's parameters. One that cannot be judged gets no call, with the reason."
)


def upload_box(
    label: str,
    key: str,
    take: Callable[[list[Upload]], None],
    *,
    many: bool = False,
    **options: Any,
) -> None:
    """A box that hands its files to `take` and is empty again, since the Plan holds them."""
    views = workspace().views
    taken, refusal = views.get(f"uploads-{key}", 0), views.pop(f"refusal-{key}", None)
    given = st.file_uploader(label, accept_multiple_files=many, key=f"{key}#{taken}", **options)
    if refusal:
        st.error(escaped(refusal))
    if not given:
        return
    # Not in a callback: if another click interrupts the reading, the box still has its files.
    with st.spinner("Reading and checking the data…"):
        files = given if isinstance(given, list) else [given]
        try:
            take([Upload(file.name, file.getvalue()) for file in files])
        except InputError as error:
            views[f"refusal-{key}"] = error.in_app
        views[f"uploads-{key}"] = taken + 1
    st.rerun()


def file_in_use(
    file: Upload, role: str, key: str, swap: Callable[[list[Upload]], None], many: bool = False
) -> None:
    """One line for a file. `swap` gets what replaces it, which is nothing if it is removed."""
    with st.container(horizontal=True, vertical_alignment="center", key=f"file-{key}"):
        size = f"{max(1, round(len(file.data) / 1000)):,} kB"
        st.markdown(f":material/draft: **{escaped(file.name)}** :gray[{role}, {size}]")
        # A key that follows the file closes the popover once it is replaced.
        with st.popover("Replace", type="tertiary", key=f"replace-{key}-{hash(file)}"):
            upload_box(f"In place of {escaped(file.name)}", f"replace-{key}", swap, many=many)
        # Streamlit would keep a callback, and its file, even after the study is cleared.
        if st.button("Remove", key=f"remove-{key}-{hash(file)}", type="tertiary"):
            swap([])
            st.rerun()


@dataclass(frozen=True)
class FileSet:
    """The `Files` at one path of the Plan. `store` takes the place of a plain edit of that path."""

    path: str
    store: Callable[[Any, str], None] | None = None

    @property
    def files(self) -> Files:
        return attrgetter(self.path)(workspace().plan)

    def box(self, role: str, label: str, **options: Any) -> None:
        take = partial(self.add, role)
        upload_box(label, f"{self.path}-{role}", take, many=role == "expression", **options)

    def add(self, role: str, uploads: list[Upload]) -> None:
        """Expression files add up. A sheet, an annotation or a file's namesake replaces it."""
        names = {upload.name for upload in uploads}
        held = self._of(role)
        self._swap(role, [f for f in held if f.name in names or role != "expression"], uploads)

    def show(self) -> None:
        if not self.files.uploads:
            return
        with st.container(border=True, gap=None):
            for role, title in _ROLES.items():
                files = self._of(role)
                if len(files) > _MOST_LISTED:
                    files = [self._one_of_many(files)]
                for index, file in enumerate(files):
                    key, swap = f"{self.path}-{role}-{index}", partial(self._swap, role, [file])
                    file_in_use(file, title, key, swap, many=role == "expression")

    def _one_of_many(self, files: list[Upload]) -> Upload:
        names = [f"{number}. {file.name}" for number, file in enumerate(files, start=1)]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            index = view(
                st.selectbox,
                f"{counted(len(files), 'expression file')}: choose one to replace or remove",
                f"{self.path}-listed",
                0,
                options=range(len(files)),
                format_func=names.__getitem__,
            )
            if st.button("Remove all", key=f"remove-{self.path}", type="tertiary"):
                self._swap("expression", files, [])
                st.rerun()
        return files[index]

    def _of(self, role: str) -> list[Upload]:
        held = getattr(self.files, role)
        return list(held) if role == "expression" else [held] * (held is not None)

    def _swap(self, role: str, old: list[Upload], new: list[Upload]) -> None:
        held = self._of(role)
        place = next((index for index, file in enumerate(held) if file in old), len(held))
        held = list(
            dict.fromkeys([*held[:place], *new, *(f for f in held[place:] if f not in old)])
        )
        change: dict[str, Any] = {
            role: tuple(held) if role == "expression" else next(iter(held), None)
        }
        names = escaped(listed((file.name for file in new or old), 2))
        what = f"the {'upload' if new else 'removal'} of {names}"
        files = replace(self.files, **change)
        if self.store:
            self.store(files, what)
        else:
            workspace().edit({self.path: files}, what)

    def ask(self, decision: Decision, *, answered: bool = True) -> None:
        """The box for one of the reader's decisions, or for its question."""
        labels = SCALE_LABELS if decision.option == "scale" else {}
        field(
            st.selectbox,
            escaped(decision.title),
            f"{self.path}.answers.{decision.option}",
            value=decision.value if answered else None,
            options=list(dict.fromkeys([*decision.choices, *[decision.value] * answered])),
            format_func=lambda choice: labels.get(choice, choice) or "none",
            placeholder="Choose an answer",
            width="stretch" if not answered else 430 if labels else 155,
        )

    def show_obstacle(self, reading: Reading) -> None:
        """The question or the refusal that keeps the files from being read."""
        if isinstance(error := reading.error, AmbiguousInput):
            st.warning(f"One question about {escaped(self.files.name)} before it can be read.")
            self.ask(Decision(error.option, error.question, "", error.choices), answered=False)
        elif error:
            st.error(escaped(error))


def further_samples(
    file_set: FileSet,
    training: Preprocessor | None,
    *,
    label: str = _NEW_SAMPLES,
    sheet_label: str = "Their sample sheet, if there is one",
    hint: str = _NEW_SAMPLES_HINT,
) -> Cohort | None:
    """Samples to call or to train on. None while a hint, a question or a refusal is on the page."""
    left, right = st.columns(2)
    with left:
        file_set.box("expression", label)
    with right:
        file_set.box("sheet", sheet_label)
    file_set.show()
    if not file_set.files.expression:
        st.info(hint)
        return None

    reading = read_files(file_set.files, workspace().cache, training)
    file_set.show_obstacle(reading)
    decisions = {decision.option: decision for decision in reading.decisions}
    if (cohort := reading.cohort) and len(cohort.samples.columns):
        columns = ("", *cohort.samples.columns)
        decisions["label"] = Decision("label", "Class column", cohort.label or "", columns)
        decisions["patient"] = Decision("patient", "Patient column", cohort.patient or "", columns)
    if decisions:
        with st.expander("Change how the files are read"), st.container(horizontal=True):
            for decision in decisions.values():
                file_set.ask(decision)
    if cohort and (notes := [*cohort.notes, *reading.lapsed]):
        st.caption(escaped(" ".join(notes)))
    return cohort
