import ast

import pytest

from dualsl.files import digest_json
from dualsl.workflow.fingerprint import canonical, imported_by, source_of
from support import ROOT


def tree(code):
    return canonical(ast.parse(code))


def test_comments_docstrings_and_layout_do_not_count():
    assert tree("def f(a):\n    return 'x'") == tree('def f( a, ):\n  "Doc."\n\n  return "x"  # y')


@pytest.mark.parametrize("other", ["a = 1", "a = 0.0", "a = False", "a = None", "a = '0'", "b = 0"])
def test_any_change_of_meaning_counts(other):
    assert tree("a = 0") != tree(other)


def test_the_digest_is_the_same_on_every_python_version():
    code = "class A:\n    def f(self, x=None):\n        return f'{x:{self.style}} {x!r}'"
    assert digest_json(tree(code))[:16] == "e110a3dec0393cf6"


def imports_torch(module):
    return any("import torch" in source_of(name).read_text() for name in imported_by([module]))


def test_planning_and_reporting_never_import_torch():
    package = ROOT / "workflow_scripts"
    patterns = [
        "workflow/*",
        "reporting/*",
        "tasks/*/settings",
        "tasks/*/tables",
        "tasks/*/figures",
    ]
    modules = [
        ".".join(path.relative_to(package).with_suffix("").parts)
        for pattern in patterns
        for path in package.glob(f"dualsl/{pattern}.py")
    ]
    assert imports_torch("dualsl.steps.train")
    assert not [module for module in modules if imports_torch(module)]


def test_a_users_module_covers_its_packages_and_relative_imports(in_tmp_path):
    sources = {
        "mine.py": "import helpers, nets.model, json",
        "helpers/__init__.py": "",
        "nets/__init__.py": "",
        "nets/model.py": "from .layers import Block",
        "nets/layers.py": "from . import norms",
        "nets/norms.py": "",
        "nets/unused.py": "",
    }
    for name, text in sources.items():
        (in_tmp_path / name).parent.mkdir(exist_ok=True)
        (in_tmp_path / name).write_text(text)
    assert imported_by(["mine"]) == {
        "mine",
        "helpers",
        "nets",
        "nets.model",
        "nets.layers",
        "nets.norms",
    }
