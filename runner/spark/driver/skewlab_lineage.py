"""Spells the expressions of an optimized plan in terms of its tables' own columns."""

import itertools
import re
from typing import Any, Dict, Iterator, List, Optional, Tuple

from skewlab_outline import id_of, type_of
from skewlab_session import Json, class_name, items

MOST_WAYS = 8  # in which one value can come about, through unions
# Their values do not follow from one row.
OPAQUE = re.compile("AggregateExpression|WindowExpression|OuterReference|Subquery|^Exists$|ListQuery")
LOOKUPS = ("GetMapValue", "ElementAt")


def parts_of(expression: Any) -> Iterator[Tuple[str, Any]]:
    yield class_name(expression), expression
    for child in items(expression.children()):
        yield from parts_of(child)


class Lineage:
    """A table's column, or a value inside one, becomes an attribute named c0, c1 and so on."""

    def __init__(self, spark: Any) -> None:
        self.jvm, self.parser = spark._jvm, spark._jsparkSession.sessionState().sqlParser()
        self.catalyst = self.jvm.org.apache.spark.sql.catalyst
        self.columns: List[Json] = []
        self.ways: Dict[int, List[Any]] = {}  # by the id of an attribute

    def text(self, literal: Any) -> Optional[str]:
        cast, string = self.catalyst.expressions.Cast, self.jvm.org.apache.spark.sql.types.DataTypes.StringType
        mode = getattr(cast, "$lessinit$greater$default$4")()  # a default argument
        text = cast(literal, string, self.jvm.scala.Some("UTC"), mode).eval(None)
        return None if text is None else str(text.toString())

    def attribute(self, column: Json) -> Any:
        if column not in self.columns:
            self.columns.append(column)
        return self.catalyst.analysis.UnresolvedAttribute.quoted(f"c{self.columns.index(column)}")

    def column_of(self, expression: Any) -> Optional[int]:
        return int(expression.name()[1:]) if class_name(expression) == "UnresolvedAttribute" else None

    def scan(self, leaf: Any, table: int) -> None:
        for column in items(leaf.output()):
            self.ways[id_of(column)] = [{"table": table, "path": [column.name()], "type": type_of(column), "at": []}]

    def define(self, column: Any, sources: List[Any]) -> None:
        self.ways[id_of(column)] = [way for source in sources for way in self.trace(source)][:MOST_WAYS]

    def spell(self, expression: Any) -> List[Any]:
        """Gives each way in which the tables' columns make a value. There is none if it rests on more than a row."""
        return [self.placed(way) for way in self.trace(expression)]

    def placed(self, way: Any) -> Any:
        return self.attribute(way) if isinstance(way, dict) else way

    def trace(self, expression: Any) -> List[Any]:
        """Is spell, but leaves a plain column as its description, so that a field of it can still be taken."""
        name = class_name(expression)
        if name == "AttributeReference":
            return self.ways.get(id_of(expression), [])
        children = items(expression.children())
        if name in ("Alias", "KnownFloatingPointNormalized", "NormalizeNaNAndZero") or (
            name == "StaticInvoke" and expression.functionName() == "readSidePadding"
        ):
            return self.trace(children[0])
        if OPAQUE.search(name):
            return []
        if not children:
            return [expression]
        if name == "InSet":  # as a plain list, whose values keep their types on their way through Py4J
            values = self.parser.parseExpression("x" + expression.sql()[len(children[0].sql()) + 1 : -1]).list()
            return self.trace(self.catalyst.expressions.In(children[0], values))
        ways = []
        for inner in itertools.islice(itertools.product(*map(self.trace, children)), MOST_WAYS):
            step = self.step_into(name, expression, children) if isinstance(inner[0], dict) else None
            if step:
                path, at = inner[0]["path"] + [step[0]], inner[0]["at"] + step[1:]
                ways.append({**inner[0], "path": path, "type": type_of(expression), "at": at})
            else:
                ways.append(expression.withNewChildren(self.jvm.PythonUtils.toSeq(list(map(self.placed, inner)))))
        return ways

    def step_into(self, name: str, expression: Any, children: List[Any]) -> Optional[List[Any]]:
        """Names the field that an expression takes of a struct, or else a map's value and its key."""
        if name == "GetStructField":
            return [children[0].dataType().fields()[expression.ordinal()].name()]
        if name in LOOKUPS and type_of(children[0]).startswith("map") and class_name(children[1]) == "Literal":
            return ["value", self.text(children[1])]
        return None

    def describe(self, expression: Any) -> Json:
        """Gives what generator/twin needs to know of an expression that spell gave."""
        found: Json = {"op": class_name(expression), "columns": [], "literals": [], "patterns": [], "likes": []}
        for name, part in parts_of(expression):
            column = self.column_of(part)
            if column is not None and column not in found["columns"]:
                found["columns"].append(column)
            elif name == "Literal" and "<" not in type_of(part):
                found["literals"].append(self.text(part))
            elif name.startswith(("RegExp", "RLike", "Like")):
                patterns = [p for p in items(part.children())[1:2] if class_name(p) == "Literal"]
                found["likes" if name == "Like" else "patterns"] += [self.text(p) for p in patterns]
        operands = items(expression.children())
        # Plain says that it is a column, or sets one against literals alone.
        found["plain"] = (self.column_of(operands[0] if operands else expression) is not None) and all(
            class_name(operand) == "Literal" for operand in operands[1:]
        )
        return found
