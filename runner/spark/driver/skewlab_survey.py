"""Counts the keys of a script's joins and aggregates, where their rows enter them."""

import collections
import contextlib
import re
from typing import Any, Dict, Iterator, List, Tuple

from pyspark.sql import functions as F
from skewlab_outline import JOIN_TYPES, Outline, conditions_of, id_of, references, span_of, type_of, without_ids
from skewlab_plans import frame_of, parsed, query_of
from skewlab_session import Json, class_name, items
from skewlab_statements import QUERIES, WRITES, roots
from skewlab_tables import heaviest_rows, top_keys

MOST_KEYS = 100
SAMPLE = 2000
# These add filters that only a whole query can run.
RUNTIME_FILTERS = (
    "spark.sql.optimizer.dynamicPartitionPruning.enabled",
    "spark.sql.optimizer.runtime.bloomFilter.enabled",
)


def optimized(spark: Any, plan: Any) -> Any:
    before = {key: spark.conf.get(key) for key in RUNTIME_FILTERS}
    try:
        for key in before:
            spark.conf.set(key, "false")
        return frame_of(spark, plan)._jdf.queryExecution().optimizedPlan()
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


def joins_in(plan: Any) -> Iterator[Any]:
    for child in items(plan.children()) + items(plan.subqueries()):
        yield from joins_in(child)
    if class_name(plan) == "Join":
        yield plan


def tables_of(plan: Any, keys: List[Any]) -> List[str]:
    """Names the tables that a key's columns come from or, where they are computed, all that the plan reads."""
    used = {id_of(column) for key in keys for column in references(key)}
    leaves = items(plan.collectLeaves())
    names = []
    for leaf in [leaf for leaf in leaves if used & {id_of(c) for c in items(leaf.output())}] or leaves:
        with contextlib.suppress(Exception):  # not every source has a name
            if class_name(leaf) == "HiveTableRelation":
                names.append(leaf.tableMeta().qualifiedName())
            elif class_name(leaf) != "LogicalRelation":
                names.append(leaf.name())
            elif leaf.catalogTable().isDefined():
                names.append(leaf.catalogTable().get().qualifiedName())
            else:
                folders = leaf.relation().location().rootPaths().head().toString().split("/")
                names.append(next(folder for folder in reversed(folders) if "=" not in folder))
    return sorted({name.replace("spark_catalog.", "") for name in names})


def count(spark: Any, plan: Any, keys: List[Any], others: List[Any]) -> Json:
    """Counts a key. Of the heaviest key's rows, it also says how many values each of the other columns has."""
    jvm, others = spark._jvm, [column for column in others if not re.search("<|variant", type_of(column))]
    catalyst = jvm.org.apache.spark.sql.catalyst
    columns = [catalyst.analysis.UnresolvedAlias(value, jvm.scala.Option.empty()) for value in keys + others]
    names, rest = [f"key{i}" for i in range(len(keys))], [f"c{i}" for i in range(len(others))]
    plan.setAnalyzed()
    frame = frame_of(spark, catalyst.plans.logical.Project(jvm.PythonUtils.toSeq(columns), plan)).toDF(*names, *rest)
    counts = top_keys(frame, names, MOST_KEYS)
    counts["values_in"] = {}
    if rest and counts["top"] and counts["top"][0]["rows"] * 200 >= counts["rows"]:
        sample = heaviest_rows(frame, names, counts).limit(SAMPLE).select(*map(F.xxhash64, rest)).collect()
        for column, values in zip(others, zip(*sample)):
            counts["values_in"][column.name()] = len(values) // max(collections.Counter(values).values())
    return counts


def measure_join(spark: Any, join: Any, pairs: List[Tuple[Any, Any]], every: bool) -> Json:
    """Pairs holds the keys of the sides, in the order in which they are to be reported."""
    physical = spark._jsparkSession.sessionState().planner().plan(join).next()
    found: Json = {"broadcast": "Broadcast" in class_name(physical), "sides": []}
    if "leftKeys" in dir(physical):
        found["plan_keys"] = without_ids(physical.leftKeys().mkString(", "))
    for keys in map(list, zip(*pairs)):
        plan = join.left() if keys[0].references().subsetOf(join.left().outputSet()) else join.right()
        output = items(plan.output())
        side: Json = {"tables": tables_of(plan, keys), "row_bytes": 8 + sum(c.dataType().defaultSize() for c in output)}
        if every or not found["broadcast"]:
            with contextlib.suppress(Exception):  # a side that refers to an outer query cannot run alone
                side["counts"] = count(spark, plan, keys, output)
        found["sides"].append(side)
    return found


def equalities_of(join: Any, *also: str) -> List[Any]:
    return [part for part in conditions_of(join) if class_name(part) in ("EqualTo", *also)]


def place_of(node: Any, texts: List[str]) -> Any:
    """Gives the statement and the span that a node came from. A view's spans count from the start of its query."""
    span, text = span_of(node), node.origin().sqlText()
    for index, sql in reversed(list(enumerate(texts)) if span and text.isDefined() else []):
        shift = sql.rfind(text.get())
        if span and shift >= 0:
            return index, (span[0] + shift, span[1] + shift)
    return None


def holds_query(spark: Any, sql: str) -> bool:
    """Only such a statement may be resolved, since Spark runs some other commands as it resolves them."""
    kinds = {name for name, _ in roots(parsed(spark, sql))}
    return kinds <= {*QUERIES, *WRITES, "CreateViewCommand", "CacheTableAsSelect"}


class Survey:
    """Takes a script's statements in order. A view's joins are counted in the first query that reads it."""

    def __init__(self, spark: Any, every: bool) -> None:
        self.spark, self.every = spark, every
        self.written: List[str] = []
        self.texts: List[str] = []  # with only the source of a MERGE
        self.sites: List[Json] = []

    def add(self, statement: Json) -> None:
        self.written.append(statement["sql"])
        if "source" in statement:
            statement = {"sql": statement["source"], "query": True}
        self.texts.append(statement["sql"])
        if not holds_query(self.spark, statement["sql"]):
            return
        outline = Outline(self.spark, statement["sql"])
        for site in outline.sites:
            self.sites.append(site)
            site["statement"] = len(self.texts) - 1
            if site["kind"] == "aggregate" and "obstacle" not in site and (self.every or site["keeps_rows"]):
                self.count_aggregate(site, outline.ctes)
        query = outline.plan if statement["query"] else query_of(outline.plan) if statement["writes"] else None
        for join in joins_in(optimized(self.spark, query)) if query is not None else []:
            self.count_join(join)

    def count_aggregate(self, site: Json, ctes: List[Any]) -> None:
        jvm, node = self.spark._jvm, site["_node"]
        plan = node.child()
        if ctes:
            plan = jvm.org.apache.spark.sql.catalyst.plans.logical.WithCTE(plan, jvm.PythonUtils.toSeq(ctes))
        with contextlib.suppress(Exception):  # as for a join
            site["sides"] = [{"counts": count(self.spark, plan, site["_keys"], references(node))}]

    def count_join(self, join: Any) -> None:
        found: Dict[Any, List[Any]] = collections.defaultdict(list)
        for equality in equalities_of(join):
            found[place_of(equality, self.texts)].append(equality)
        for site in self.sites:
            if site["kind"] != "join" or "sides" in site or not site["keys"]:
                continue
            left = {place: list(equalities) for place, equalities in found.items()}  # those of USING share a place
            pairs = []
            for key in site["keys"]:
                equalities = left.get((site["statement"], key["_span"]))
                if equalities:
                    pair = items(equalities.pop(0).children())
                    pairs.append((pair[1], pair[0]) if key["_flipped"] else (pair[0], pair[1]))
            if len(pairs) == len(site["keys"]):
                site.update(measure_join(self.spark, join, pairs, self.every))

    def answer(self) -> Json:
        def public(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: public(inner) for key, inner in value.items() if not key.startswith("_")}
            return [public(inner) for inner in value] if isinstance(value, list) else value

        return {"statements": self.written, "sites": public(self.sites)}


def key_pairs(join: Any, *also: str) -> List[Tuple[Any, Any, Any]]:
    """Gives each equality between a join's sides, with its left and its right operand."""
    pairs, left, right = [], join.left().outputSet(), join.right().outputSet()
    for equality in equalities_of(join, *also):
        for a, b in ((equality.left(), equality.right()), (equality.right(), equality.left())):
            if references(a) and references(b) and a.references().subsetOf(left) and b.references().subsetOf(right):
                pairs.append((equality, a, b))
    return pairs


def joins_of(spark: Any, plan: Any) -> List[Json]:
    """Counts the joins of a plan that has no text."""
    sites = []
    for join in joins_in(optimized(spark, plan)):
        pairs = [(a, b) for _, a, b in key_pairs(join)]
        keys = [
            {side: {"name": references(key)[0].name(), "plain": True} for side, key in zip(("left", "right"), pair)}
            for pair in pairs
        ]
        if pairs:
            kind = JOIN_TYPES.get(join.joinType().sql(), "semi")
            sites.append({"kind": "join", "type": kind, "keys": keys, **measure_join(spark, join, pairs, False)})
    return sites
