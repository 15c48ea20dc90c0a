"""The dashboard hands `db` the handle of a transaction and named filters, and builds no SQL of its own."""

import ast
from pathlib import Path

import dashboard
from db.models import Base

MODELS = {mapper.class_.__name__ for mapper in Base.registry.mappers}


def queries_in(source):
    """Any attribute of a model, or of a name that is bound to a transaction's handle."""
    nodes, handles = list(ast.walk(ast.parse(source))), {"session", "_session"}
    for node in nodes:
        if (
            isinstance(node, ast.withitem)
            and ".store." in ast.unparse(node.context_expr)
            and node.optional_vars
        ):
            handles.add(ast.unparse(node.optional_vars))
    return [
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).rpartition(".")[2] in handles | MODELS
    ]


def test_no_module_of_the_dashboard_uses_a_session_or_a_column():
    sample = (
        "with project.store.read() as view:\n    view.execute(Video.id == video.id)\nself._session.flush()"
    )
    assert sorted(queries_in(sample)) == ["Video.id", "self._session.flush", "view.execute"]
    paths = Path(dashboard.__file__).parent.rglob("*.py")
    assert {path: uses for path in paths if (uses := queries_in(path.read_text(encoding="utf-8")))} == {}
