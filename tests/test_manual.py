"""Run the code in the README and the docs, a page at a time, in an empty folder.

A Python block whose first line is `# name.py` is that file. In a console block, `...` stands for
any lines.
"""

import re
import shlex
import shutil
import textwrap
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import vonmises_fisher

from symscore.cli import main

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """The files that the pages suppose a reader to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CHECKOUT / "examples", "examples")
    Path("model.py").write_text(
        "from symscore import Positive, UnitVector\n"
        "def log_density(z, kappa: Positive, mu: UnitVector): return kappa * (mu @ z)\n"
    )
    random = np.random.default_rng(0)
    clusters = [vonmises_fisher(mu, 30).rvs(200, random) for mu in np.eye(3)]
    np.save("points.npy", np.vstack(clusters))
    np.savetxt("points.csv", clusters[2], delimiter=",")
    angles = random.normal([40, 50], [20, 6], (200, 2))
    for name, header in {"flows": "dec,inc", "new": "dec,inc", "faults": "strike,dip"}.items():
        rows = (f"{'AB'[k % 2]},{a:.1f},{b:.1f}" for k, (a, b) in enumerate(angles))
        Path(f"{name}.csv").write_text("\n".join([f"site,{header}", *rows]))


def run_command(line):
    """Its exit status and standard output."""
    command, _, target = line.partition(" > ")
    path = Path(target or "output.txt")
    with (
        path.open("w", encoding="utf-8") as out,
        redirect_stdout(out),
        pytest.raises(SystemExit) as ending,
    ):
        main(shlex.split(command, comments=True)[1:])
    return ending.value.code, path.read_text("utf-8")


def assert_shown(output, shown):
    lines = [" ".join(x.split()) for x in shown.splitlines() if x.strip()]
    pattern = "".join(r"(.*\n)*" if x == "..." else re.escape(x) + r"\n" for x in lines)
    found = "".join(" ".join(x.split()) + "\n" for x in output.splitlines() if x.strip())
    assert re.fullmatch(pattern, found), output


@pytest.mark.usefixtures("readers_files")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_on_a_page_runs(page):
    names = {}
    for _, language, indented in BLOCK.findall(page.read_text("utf-8")):
        code = textwrap.dedent(indented)
        if language == "python" and (name := re.match(r"# (\w+\.py)\n", code)):
            Path(name[1]).write_text(code, "utf-8")
            assert run_command(f"symscore derive {name[1]}")[0] == 0
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
            for test in [key for key in names if key.startswith("test_")]:
                names.pop(test)()
        elif language == "sh":
            for line in re.findall(r"^symscore .*", code.replace("\\\n", ""), re.MULTILINE):
                assert run_command(line)[0] == 0, line
        elif language == "console":
            for entry in re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                line, _, shown = entry.partition("\n")
                assert_shown(run_command(line)[1], shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")([\w./-]+\.\w+|\.\./[\w/]+)[#)"]', page.read_text("utf-8"))
    assert [x for x in links if not (page.parent / x).exists()] == []
