"""Links to the manual, from its own pages and from the source, lead somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("docs", "benchmarks", "panelplan", "empd_core", "ebc_core", "pages", "scripts")


def files(*suffixes):
    paths = [*ROOT.iterdir(), *(path for name in FOLDERS for path in (ROOT / name).rglob("*"))]
    return {path: path.read_text("utf-8") for path in paths if path.suffix in suffixes}


def resolves(link, origin):
    name, _, anchor = link.partition("#")
    target = origin.parent / name if name else origin
    if not (anchor and target.exists()):
        return target.exists()
    prose = re.sub(r"```.*?```", "", target.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose.lower(), flags=re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_relative_links_and_anchors_resolve():
    links = [
        (link, path)
        for path, text in files(".md").items()
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text)
    ]
    assert links
    assert [each for each in links if not resolves(*each)] == []


def test_pages_named_in_the_source_exist():
    links = [
        link
        for text in files(".py", ".md", ".typ", ".toml").values()
        for link in re.findall(r"\b(?:docs|benchmarks)/[\w/-]+\.md(?:#[\w-]+)?", text)
    ]
    assert links
    assert [link for link in links if not resolves(link, ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    pages = [page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")]
    assert [page for page in pages if f"]({page})" not in readme] == []
