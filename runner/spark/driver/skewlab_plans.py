"""Reads and rewrites the plans of the statements whose results are checked."""

import hashlib
import re
from typing import Any, List

from pyspark.sql import DataFrame
from skewlab_session import Json, class_name, items

# Operators that keep the order of what is below them.
KEEP_ORDER = {"GlobalLimit", "LimitAll", "LocalLimit", "Offset", "Project", "WithCTE"}


def parsed(spark: Any, sql: str) -> Any:
    return spark._jsparkSession.sessionState().sqlParser().parsePlan(sql)


def analyzed(spark: Any, sql: str) -> Any:
    """Resolves a statement, and does not run it."""
    skip = spark._jvm.org.apache.spark.sql.execution.CommandExecutionMode.SKIP()
    return spark._jsparkSession.sessionState().executePlan(parsed(spark, sql), skip).analyzed()


def query_of(plan: Any) -> Any:
    """Gives the query inside a write, or None."""
    if class_name(plan) == "WithCTE":
        return query_of(plan.plan())
    return plan.query() if "query" in dir(plan) else None


def has_files(leaf: Any) -> bool:
    return class_name(leaf) == "LogicalRelation" and "location" in dir(leaf.relation())


def source_of(column: Any) -> Any:
    """Gives the id of the column that this one only renames, as an INSERT does, or None."""
    while class_name(column) == "Alias":
        column = column.child()
    return column.exprId().id() if class_name(column) == "AttributeReference" else None


def sort_keys(plan: Any) -> List[Json]:
    """Gives the keys of the ORDER BY that a query ends in."""
    outputs = [column.exprId().id() for column in items(plan.output())]
    while class_name(plan) in KEEP_ORDER:
        if class_name(plan) == "Project":
            renamed = {column.exprId().id(): source_of(column) for column in items(plan.projectList())}
            outputs = [renamed.get(column) for column in outputs]
        plan = items(plan.children())[-1]
    if class_name(plan) != "Sort" or not getattr(plan, "global")():
        return []
    keys = []
    for order in items(plan.order()):
        key: Json = {"direction": f"{order.direction().sql()} {order.nullOrdering().sql()}"}
        value = order.child()
        if class_name(value) == "AttributeReference" and value.exprId().id() in outputs:
            key["column"] = outputs.index(value.exprId().id()) + 1
        else:  # its text may hold a secret
            key["expression"] = hashlib.sha256(value.sql().encode()).hexdigest()[:16]
        keys.append(key)
    return keys


def has_floats(plan: Any) -> bool:
    columns = items(plan.output()) + items(plan.references().toSeq())
    return any(re.search(r"(^|[:<,])(double|float)\b", column.dataType().catalogString()) for column in columns)


def reshuffled(spark: Any, plan: Any) -> Any:
    """Deals the rows out anew below each floating aggregate, so that it adds them up in another order."""
    children = [reshuffled(spark, child) for child in items(plan.children())]
    if class_name(plan) in ("Aggregate", "Window") and has_floats(plan):
        parts = max(7, spark.sparkContext.defaultParallelism)
        children = [spark._jvm.org.apache.spark.sql.catalyst.plans.logical.Repartition(parts, True, children[0])]
    if children:
        return plan.withNewChildren(spark._jvm.PythonUtils.toSeq(children))
    query = query_of(plan)
    if query is None:
        return plan
    # Some commands hold their query as a field, and not as a child.
    fields = spark.sparkContext._gateway.new_array(spark._jvm.java.lang.Object, plan.productArity())
    for i in range(plan.productArity()):
        field = plan.productElement(i)
        fields[i] = reshuffled(spark, query) if query.equals(field) else field
    return plan.makeCopy(fields)


def frame_of(spark: Any, plan: Any) -> DataFrame:
    """Like spark.sql, it runs a plan that is a command."""
    sql_package = spark._jvm.org.apache.spark.sql
    datasets = sql_package.classic.Dataset if int(spark.version.split(".")[0]) >= 4 else sql_package.Dataset
    return DataFrame(datasets.ofRows(spark._jsparkSession, plan), spark)
