"""Says what a script reads, and how it filters and joins that. generator/twin has the shapes."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, Iterator, List, Optional

from skewlab_lineage import Lineage, parts_of
from skewlab_outline import conditions_of, conjuncts, id_of, references, type_of
from skewlab_plans import analyzed, frame_of, has_files, query_of
from skewlab_redirect import format_of, layout
from skewlab_session import Json, class_name, items, reason
from skewlab_statements import classify
from skewlab_survey import holds_query, key_pairs, optimized, place_of
from skewlab_tables import describe

DIVISIONS = ("Divide", "IntegralDivide", "Remainder", "Pmod")
PARSERS = ("GetTimestamp", "UnixTimestamp", "ToUnixTimestamp", "ToNumber", "RegExpExtract")
CONNECTIVES = {"And": "and", "Or": "or", "Not": "not"}
PLAIN_FORMATS = ("orc", "avro", "json", "csv", "text")
RANKS = ("RowNumber", "Rank", "DenseRank")

# The expressions of the last answer, for later steps to evaluate.
kept: List[Any] = []


def operators(plan: Any) -> Iterator[Any]:
    """Yields children first, and goes into subqueries."""
    for child in items(plan.children()) + items(plan.subqueries()):
        yield from operators(child)
    yield plan


def source_of(leaf: Any) -> Optional[Json]:
    """Says where a leaf's rows are: under a name in the catalog, or at some paths. Other leaves make their own."""
    kind = class_name(leaf)
    if kind == "HiveTableRelation":
        return {"catalog": leaf.tableMeta().qualifiedName()}
    if kind.startswith("DataSourceV2"):
        return {"catalog": (leaf.relation() if "Scan" in kind else leaf).name()}
    if kind != "LogicalRelation":
        return None
    if leaf.catalogTable().isDefined():
        return {"catalog": leaf.catalogTable().get().qualifiedName()}
    return {"paths": leaf.relation().location().rootPaths().mkString(" ") if has_files(leaf) else leaf.toString()}


def shape_of(name: str, kind: Any) -> Json:
    inner = []
    if kind.typeName() == "struct":
        inner = [(field.name(), field.dataType()) for field in kind.fields()]
    elif kind.typeName() == "array":
        inner = [("element", kind.elementType())]
    elif kind.typeName() == "map":
        inner = [("key", kind.keyType()), ("value", kind.valueType())]
    return {"name": name, "type": kind.catalogString(), "fields": [shape_of(*field) for field in inner]}


class Reads:
    """Takes a script's statements in order."""

    def __init__(self, spark: Any, step: Json) -> None:
        self.spark, self.output, self.lineage = spark, step["output"], Lineage(spark)
        self.texts: List[str] = []
        self.job: Dict[str, List[Any]] = {
            key: [] for key in ("tables", "expressions", "filters", "joins", "groups", "goals", "gaps")
        }
        self.sources: List[Any] = []  # of the tables, in their order
        self.known: Dict[str, int] = {}
        self.ranks: List[int] = []
        self.given = [
            (source_of(leaf), table["view"])
            for table in step["tables"]
            for leaf in items(analyzed(spark, "TABLE " + table["view"]).collectLeaves())
        ]
        kept.clear()

    def add(self, statement: Json) -> None:
        if "source" in statement:  # of a MERGE
            statement = {"sql": statement["source"], "query": True}
        sql = statement["sql"]
        self.texts.append(sql)
        if not holds_query(self.spark, sql):
            return
        plan = analyzed(self.spark, sql)
        query = plan if statement["query"] else query_of(plan) if statement["writes"] else None
        fact = classify(self.spark, sql, set())
        if fact.get("command") == "InsertIntoStatement":
            self.add_target(fact["targets"][0], plan.plan() if class_name(plan) == "WithCTE" else plan)
        if query is None:
            return
        for node in operators(query):  # the optimizer may drop a table that must still exist
            if class_name(node) == "View" and not node.isTempView():
                self.job["tables"].append({"name": node.desc().qualifiedName(), "view": True, **self.place(node)})
                self.sources.append(None)
            self.table_of(node)
        self.spark.catalog.clearCache()  # which would hide the tables
        for node in operators(optimized(self.spark, query)):
            self.visit(node)

    def place(self, node: Any) -> Json:
        """Gives the statement that a node came from, and how many of its lines stand before the node."""
        statement, span = place_of(node, self.texts) or (len(self.texts) - 1, None)
        return {"statement": statement, "line": self.texts[statement].count("\n", 0, span[0]) if span else -1}

    def add_target(self, name: str, write: Any) -> None:
        index = self.table_of(self.spark.table(name)._jdf.queryExecution().analyzed().collectLeaves().head())
        if index is not None:
            shape = layout(write)
            kind = format_of(shape)
            self.job["tables"][index].update(
                format=kind if kind in PLAIN_FORMATS else "parquet", partitions=shape.partitions
            )

    def table_of(self, leaf: Any) -> Optional[int]:
        source = source_of(leaf)
        if source is None or self.output.partition(":")[2].lstrip("/") in source.get("paths", ""):
            return None  # what an earlier statement wrote follows from its tables
        if source not in self.sources:
            view = next((view for given, view in self.given if given == source), "")
            name = source.get("catalog", "").replace("spark_catalog.", "", 1)
            self.sources.append(source)
            schema = [shape_of(column.name(), column.dataType()) for column in items(leaf.output())]
            self.job["tables"].append({"given": view, "name": name, "schema": schema, **self.place(leaf)})
        index = self.sources.index(source)
        table = self.job["tables"][index]
        if has_files(leaf) and "files" not in table:
            files = leaf.relation()
            table.update(partitions=list(files.partitionSchema().fieldNames()), files=len(files.inputFiles()))
            if class_name(files.fileFormat()) == "ParquetFileFormat" and files.location().rootPaths().size() == 1:
                table["uri"] = files.location().rootPaths().head().toUri().toString()
        return index

    def number(self, expression: Any) -> int:
        text = expression.toString()
        if text not in self.known:
            self.known[text] = len(kept)
            kept.append(expression)
            self.job["expressions"].append(self.lineage.describe(expression))
        return self.known[text]

    def numbers(self, expression: Any) -> List[int]:
        return [self.number(way) for way in self.lineage.spell(expression)]

    def gap(self, kind: str, node: Any) -> None:
        self.job["gaps"].append({"kind": kind, **self.place(node)})

    def visit(self, node: Any) -> None:
        name, table = class_name(node), self.table_of(node)
        if table is not None:
            self.job["tables"][table]["read"] = True
            self.lineage.scan(node, table)
        elif name == "Union":
            outputs = [items(child.output()) for child in items(node.children())]
            for column, sources in zip(items(node.output()), zip(*outputs)):
                self.lineage.define(column, list(sources))
        elif name == "Expand":
            rows = [items(row) for row in items(node.projections())]
            for column, sources in zip(items(node.output()), zip(*rows)):
                self.lineage.define(column, [s for s in sources if class_name(s) != "Literal"][:1])
        elif name == "Filter":
            self.add_filter(node)
        elif name == "Join":
            self.add_join(node)
        elif name == "Window":
            self.add_group(items(node.partitionSpec()))
        elif name in ("Aggregate", "RepartitionByExpression", "RebalancePartitions"):
            for key in items(node.groupingExpressions() if name == "Aggregate" else node.partitionExpressions()):
                self.add_group([key])
        for expression in items(node.expressions()):
            self.add_goals(expression)
            if class_name(expression) == "Alias":
                self.lineage.define(expression, [expression])

    def add_group(self, keys: List[Any]) -> None:
        """Takes for each key the column that it is made from, if there is just one."""
        for way in zip(*map(self.numbers, keys)):
            columns = [self.job["expressions"][number]["columns"] for number in way]
            if all(len(used) == 1 for used in columns):
                plain = [self.lineage.attribute(self.lineage.columns[used[0]]) for used in columns]
                self.job["groups"].append([self.number(column) for column in plain])

    def add_goals(self, expression: Any) -> None:
        """Finds what fails on a value of the wrong form, and the lookups that name a map's keys."""
        for name, part in parts_of(expression):
            parses = name == "Cast" and type_of(part.child()) == "string" and type_of(part) not in ("string", "binary")
            if name in RANKS and class_name(expression) == "Alias":
                self.ranks.append(id_of(expression))
            elif parses or name in (*PARSERS, *DIVISIONS, "GetMapValue", "ElementAt"):
                for number in self.numbers(part.right() if name in DIVISIONS else part):
                    self.job["goals"].append({"expression": number, "divides": name in DIVISIONS, **self.place(part)})

    def test(self, condition: Any) -> Json:
        op = CONNECTIVES.get(class_name(condition))
        if op:
            return {"op": op, "args": [self.test(child) for child in items(condition.children())]}
        return {"expression": self.number(condition)}

    def add_filter(self, node: Any) -> None:
        below = node.child()
        while class_name(below) == "Project":
            below = below.child()
        table, tests = self.table_of(below), []
        for condition in conjuncts(node.condition()):
            ways = self.lineage.spell(condition) if condition.deterministic() else None
            if ways and table is not None:
                tests.append({**self.test(ways[0]), **self.place(condition)})
            elif ways is not None and not self.follows(condition) and not self.add_pieces(condition):
                self.gap("filter", condition)
        if tests:
            self.job["filters"].append({"table": table, "tests": tests})

    def add_pieces(self, condition: Any) -> bool:
        """Makes a filter of each test of one column in a condition above the scans. It says if that was all of it."""
        if len(references(condition)) > 1 and class_name(condition) in CONNECTIVES:
            return all([self.add_pieces(child) for child in items(condition.children())])
        ways = self.lineage.spell(condition) if len(references(condition)) == 1 else []
        columns = self.lineage.describe(ways[0])["columns"] if len(ways) == 1 else []
        if len(columns) == 1:
            tests = [{**self.test(ways[0]), **self.place(condition)}]
            self.job["filters"].append({"table": self.lineage.columns[columns[0]]["table"], "tests": tests})
        return len(columns) == 1

    def follows(self, condition: Any) -> bool:
        """A test for null, or of a row's rank among those of its key, passes what the keys make it pass."""
        return class_name(condition) == "IsNotNull" or all(id_of(c) in self.ranks for c in references(condition) or [])

    def add_join(self, node: Any) -> None:
        pairs = key_pairs(node, "EqualNullSafe")
        for condition in conditions_of(node):
            if not any(condition.equals(equality) for equality, _, _ in pairs) and not self.add_pieces(condition):
                self.gap("condition", condition)
        sides = [list(zip(*(self.numbers(pair[side]) for pair in pairs))) for side in (1, 2)]
        if pairs and not all(sides):
            self.gap("key", pairs[0][0])
        for left, right in itertools.product(*sides):
            self.job["joins"].append({"left": left, "right": right, **self.place(pairs[0][0])})

    def answer(self) -> Json:
        return {**self.job, "columns": self.lineage.columns}


def make_view(spark: Any, view: Json) -> None:
    """Gives it a column for each kept expression that it names."""
    jvm, frame, numbers = spark._jvm, spark.sql(view["sql"]), view.get("expressions", [])
    catalyst, plan = jvm.org.apache.spark.sql.catalyst, frame._jdf.queryExecution().analyzed()
    columns = [catalyst.analysis.UnresolvedAlias(kept[n], jvm.scala.Option.empty()) for n in numbers]
    project = catalyst.plans.logical.Project(jvm.PythonUtils.toSeq(items(plan.output()) + columns), plan)
    frame = frame_of(spark, project).toDF(*frame.columns, *(f"e{n}" for n in numbers))
    (frame.localCheckpoint() if view.get("stored") else frame).createOrReplaceTempView(view["name"])


def inquire(spark: Any, inquiry: Json) -> Json:
    """Describes tables, and runs queries: two at a time, so that one is planned while the other runs."""

    def answer(query: Json) -> Json:
        try:
            for view in query.get("views", []):
                make_view(spark, view)
            return {"rows": [list(row) for row in spark.sql(query["sql"]).collect()]}
        except Exception as error:
            return {"error": reason(error)}

    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(answer, inquiry.get("queries", [])))
    return {"queries": answers, "tables": [describe(spark, table, {}) for table in inquiry.get("tables", [])]}
