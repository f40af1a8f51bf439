"""The API page. It is read from the source, because importing torch would slow every build."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from conceptnb.errors import ConceptnbError

__all__ = ["listing"]

PARTS = ("data", "models", "training", "metrics", "experiments", "audit", "teaching", "profiles")
HOME = Path(__file__).resolve().parents[3]  # the folder that holds the installed package
WIDTH = 42  # characters of code that fit on a phone


def listing(root: Path) -> str:
    """Markdown for every public name. It describes the installed package, whatever ``root`` is."""
    return "\n\n".join(block for part in PARTS for block in _module(f"conceptnb.{part}"))


def _module(module: str) -> Iterator[str]:
    exported = _find(module, "__all__")[1]
    assert isinstance(exported, ast.Assign)
    names = sorted(ast.literal_eval(exported.value), key=str.lower)
    yield f"({module})=\n## {module}"
    yield _prose(ast.get_docstring(_parse(module)[0]))
    yield " · ".join(f"[`{name}`](#{module}.{name.lower()})" for name in names)
    for name in names:
        home, node = _find(module, name)
        yield f"({module}.{name})=\n### `{name}`"
        if isinstance(node, ast.FunctionDef):
            yield _signature(name, _parameters(node.args), node.returns)
            yield _prose(ast.get_docstring(node))
        elif isinstance(node, ast.ClassDef):
            yield from _class(node, home)
        else:
            yield _prose(_comment(node, home)) or f"`{ast.unparse(node)}`"
        yield f"Source: `{_path(home).relative_to(HOME).as_posix()}`"


def _class(node: ast.ClassDef, home: str) -> Iterator[str]:
    methods = {item.name: item for item in node.body if isinstance(item, ast.FunctionDef)}
    fields = {
        name: item
        for item in node.body
        if isinstance(item, ast.AnnAssign) and (name := ast.unparse(item.target))[0] != "_"
    }
    if "__init__" in methods:
        yield _signature(node.name, _parameters(methods["__init__"].args)[1:])
    elif fields:
        yield _signature(node.name, [_field(name, item) for name, item in fields.items()])
    yield _prose(ast.get_docstring(node))
    if node.bases:
        yield "A subclass of " + " and ".join(f"`{ast.unparse(b)}`" for b in node.bases) + "."
    notes = {name: _comment(item, home) for name, item in fields.items()}
    yield "\n".join(f"- `{name}`: {_prose(note)}" for name, note in notes.items() if note)
    for name, method in methods.items():
        if name.startswith("_"):
            continue
        decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
        is_property = bool(decorators & {"property", "cached_property"})
        parameters = _parameters(method.args)[0 if "staticmethod" in decorators else 1 :]
        yield _signature(f"{node.name}.{name}", None if is_property else parameters, method.returns)
        yield _prose(ast.get_docstring(method))


def _signature(name: str, parameters: Sequence[str] | None, returns: ast.expr | None = None) -> str:
    """A code block, with a line for each parameter if one line is too long. None is a property."""
    if parameters is None:
        text = name + (f": {ast.unparse(returns)}" if returns else "")
    else:
        result = f" -> {ast.unparse(returns)}" if returns else ""
        text = f"{name}({', '.join(parameters)}){result}"
        if parameters and len(text) > WIDTH:
            text = "\n".join([f"{name}(", *(f"    {each}," for each in parameters), f"){result}"])
    return f"```python\n{text}\n```"


def _parameters(args: ast.arguments) -> list[str]:
    def spell(arg: ast.arg, default: ast.expr | None = None) -> str:
        return ast.unparse(arg) + (f" = {ast.unparse(default)}" if default else "")

    positional = args.posonlyargs + args.args
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    parameters = list(map(spell, positional, defaults))
    if args.posonlyargs:
        parameters.insert(len(args.posonlyargs), "/")
    if args.vararg or args.kwonlyargs:
        parameters.append("*" + (spell(args.vararg) if args.vararg else ""))
    parameters += map(spell, args.kwonlyargs, args.kw_defaults)
    return [*parameters, f"**{spell(args.kwarg)}"] if args.kwarg else parameters


def _field(name: str, node: ast.AnnAssign) -> str:
    """A field as a parameter, without the ``field(...)`` that a dataclass may wrap it in."""
    default = ast.unparse(node.value) if node.value else ""
    if isinstance(node.value, ast.Call) and default.startswith("field("):
        options = {keyword.arg: ast.unparse(keyword.value) for keyword in node.value.keywords}
        factory = options.get("default_factory")
        default = f"{factory}()" if factory else options.get("default", "")
    return f"{name}: {ast.unparse(node.annotation)}" + (f" = {default}" if default else "")


def _comment(node: ast.stmt, module: str) -> str:
    """The remark that ends a field's or a constant's line, which serves as its docstring."""
    return _parse(module)[1][(node.end_lineno or node.lineno) - 1].partition("  # ")[2]


def _prose(text: str | None) -> str:
    """Escape what Markdown would take for markup, except code and *emphasis*."""
    pieces = re.split(r"(``.+?``|`.+?`)", text or "", flags=re.DOTALL)
    pieces[::2] = [re.sub(r"([\\_$<\[{])", r"\\\1", each) for each in pieces[::2]]
    return re.sub(r"(?<!\n)\n(?!\n)", " ", "".join(pieces)).replace(" -> ", " → ")


def _find(module: str, name: str) -> tuple[str, ast.stmt]:
    """The module that defines ``name``, and its definition, by way of any imports."""
    for node in _parse(module)[0].body:
        match node:
            case ast.FunctionDef() | ast.ClassDef() if node.name == name:
                return module, node
            case ast.Assign(targets=[ast.Name(id=found)]) if found == name:
                return module, node
            case ast.AnnAssign(target=ast.Name(id=found)) if found == name:
                return module, node
            case ast.ImportFrom(module=str(origin)) if origin.startswith("conceptnb."):
                for alias in node.names:
                    if (alias.asname or alias.name) == name:
                        return _find(origin, alias.name)
    raise ConceptnbError(
        f"The API page cannot find {name} in {module}. Define or import it at the top level "
        "there, or remove it from __all__."
    )


def _path(module: str) -> Path:
    path = HOME.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _parse(module: str) -> tuple[ast.Module, list[str]]:
    source = _path(module).read_text(encoding="utf-8")
    return ast.parse(source), source.split("\n")
