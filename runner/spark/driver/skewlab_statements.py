"""Has Spark's own parser say what each statement would do."""

import contextlib
import re
from typing import Any, Dict, List, Optional, Set, Tuple

from skewlab_lakes import CHANGES, lakes_named, read_held
from skewlab_plans import analyzed, parsed
from skewlab_session import Json, class_name, config_entry, items, load, range_start, reason, reset

# Statements that hold others, and the roots of those that only read. All else may write.
CONTAINERS = {"UnresolvedWith", "Union"}
QUERIES = set(
    """Aggregate Deduplicate Distinct Except Filter Generate GlobalLimit Intersect Join LateralJoin LimitAll LocalLimit
    LocalRelation Offset PipeOperator Pivot Project RelationChanges RelationTimeTravel RepartitionByExpression Sample
    ScriptTransformation Sort SubqueryAlias Unpivot UnresolvedHaving UnresolvedHint UnresolvedInlineTable
    UnresolvedQualify UnresolvedRelation UnresolvedSubqueryColumnAliases UnresolvedTableValuedFunction
    UnresolvedTVFAliases WithWindowDefinition""".split()
)
WRITES = ("InsertIntoStatement", "InsertIntoDir", "CreateTableAsSelect", "ReplaceTableAsSelect")  # of one query
# Spark's own SHOW, DESCRIBE and LIST. An extension's class of such a name could do anything.
SHOW_COMMANDS = re.compile(r"org\.apache\.spark\.sql\.[a-z0-9.]+\.(Show|Describe|List(Jars|Files|Archives))")
SESSION = {
    "SetCommand": "set",
    "CacheTable": "cache",
    "CacheTableAsSelect": "cache",
    "UncacheTable": "cache",
    "ClearCacheCommand$": "cache",
    "AddJarsCommand": "session",
    "AddFilesCommand": "session",
    "AddArchivesCommand": "session",
    "DropVariable": "session",
    "RefreshFunction": "session",
    "RefreshResource": "session",
    "RefreshTable": "session",
    "CreateVariable": "session",
    "SetVariable": "session",
    "SetCatalogAndNamespace": "use",
    "SetNamespaceCommand": "use",
    "SetCatalogCommand": "use",
}


def roots(plan: Any) -> List[Tuple[str, Any]]:
    name = class_name(plan)
    if name in CONTAINERS:
        return [root for child in items(plan.children()) for root in roots(child)]
    return [(name, plan)]


def target(name: str, plan: Any) -> str:
    if name == "InsertIntoDir":
        uri = plan.storage().locationUri()
        return str(uri.get().toString()) if uri.isDefined() else ""
    if name in CHANGES:  # its own text has the tables of its subqueries first
        plan = plan.children().head()
    # What follows a name that is still to be computed, as by IDENTIFIER(), is a table that the statement reads.
    text = plan.toString().partition("PlanWithUnresolvedIdentifier")[0]
    named = re.search(r"Unresolved\w+ \[([^\]]+)\]", text)
    return named.group(1).replace(", ", ".") if named else ""


def name_after(keyword: str, sql: str) -> str:
    """Gives the name that a statement creates, as it is written."""
    gap = r"(?:\s|--[^\n]*|/\*.*?\*/)"
    found = re.match(rf"(?is)(?:{gap}|\w+\b)*?{keyword}{gap}+(?:IF\s+NOT\s+EXISTS\s+)?(`(?:[^`]|``)+`|[\w.]+)", sql)
    return found.group(1) if found else ""


def temporary_view(name: str, plan: Any, sql: str) -> Optional[str]:
    """Gives the name of the temporary view that a statement makes, or None."""
    if name == "CacheTableAsSelect":
        keyword, is_global = "TABLE", False
    elif name == "CreateTempViewUsing":
        keyword, is_global = "VIEW", getattr(plan, "global")()
    elif name == "CreateViewCommand" and "TempView" in plan.viewType().toString():
        keyword, is_global = "VIEW", "Global" in plan.viewType().toString()
    else:
        return None
    return ("global_temp." if is_global else "") + name_after(keyword, sql).strip("`").lower()


def drops_nothing_lasting(spark: Any, name: str, plan: Any, views: Set[str]) -> bool:
    """DROP takes a temporary view if there is one, and else what the catalog has by that name."""
    dropped = target(name, plan) if name in ("DropView", "DropTable") else ""
    if not re.fullmatch(r"(global_temp\.)?\w+", dropped):
        return False
    if dropped.lower() in views:
        views.remove(dropped.lower())
        return True
    return name == "DropView" and current_catalog(spark) == "spark_catalog" and not spark.catalog.tableExists(dropped)


def is_temporary_function(name: str, plan: Any) -> bool:
    functions = ("CreateFunctionCommand", "CreateSQLFunctionCommand", "DropFunctionCommand")
    return name in functions and bool(plan.isTemp())


def classify(spark: Any, sql: str, views: Set[str]) -> Json:
    """Views holds the names of the temporary views so far, and gains the one that this statement makes."""
    found = roots(parsed(spark, sql))
    others = [(name, plan) for name, plan in found if name not in QUERIES]
    if not others:
        return {"kind": "query"}
    name, plan = others[0]
    view = temporary_view(name, plan, sql)
    if view is not None:
        views.add(view)
        return {"kind": SESSION.get(name, "view")}
    explains_query = name == "ExplainCommand" and all(inner in QUERIES for inner, _ in roots(plan.logicalPlan()))
    if (
        explains_query
        or SHOW_COMMANDS.match(plan.getClass().getName())
        or drops_nothing_lasting(spark, name, plan, views)
    ):
        return {"kind": "session"}
    if name == "SetCommand" and plan.kv().isDefined() and plan.kv().get()._2().isDefined():
        key = plan.kv().get()._1()
        return {"kind": "set", "key": key, "known": config_entry(spark, key) is not None}
    if is_temporary_function(name, plan):
        undo = f"DROP TEMPORARY FUNCTION IF EXISTS {name_after('FUNCTION', sql)}" if name.startswith("Create") else ""
        return {"kind": "session", "undo": undo}
    if name == "ResetCommand":
        return {"kind": "set", "key": plan.config().get() if plan.config().isDefined() else "*", "known": True}
    if name in SESSION:
        return {"kind": SESSION[name]}
    answer: Json = {"kind": "write", "targets": [target(*other) for other in others]}
    if all(other[0] == name for other in others):
        answer.update(command=name, private_catalog=has_private_catalog(spark))
    if name in ("CreateTable", "CreateTableAsSelect"):
        spec = plan.tableSpec()
        answer.update(
            {key: getattr(spec, key)().get() for key in ("location", "provider") if getattr(spec, key)().isDefined()}
        )
    if answer.get("location"):  # as Hadoop resolves it, to which # and ? are letters like any other
        answer["location"] = spark._jvm.org.apache.hadoop.fs.Path(answer["location"]).toUri().toString()
    if len(found) == 1 and name in WRITES:
        answer["replaces"] = name != "InsertIntoStatement" or plan.overwrite() and plan.partitionSpec().isEmpty()
        answer["query"] = inner_query(spark, sql, plan.child() if name == "InsertIntoDir" else plan.query())
    return answer


def has_private_catalog(spark: Any) -> bool:
    in_memory = spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
    # Delta's keeps its tables in Spark's own.
    replaced = spark.conf.get("spark.sql.catalog.spark_catalog", "builtin").rpartition(".")[2] not in (
        "builtin",
        "DeltaCatalog",
    )
    return bool(in_memory and not replaced and current_catalog(spark) == "spark_catalog")


def current_catalog(spark: Any) -> str:
    return str(spark._jsparkSession.sessionState().catalogManager().currentCatalog().name())


def inner_query(spark: Any, sql: str, query: Any) -> str:
    """Finds the text that parses to a write's query, by cutting out each stretch that could be the write's own."""

    def shape(plan: Any) -> str:
        return re.sub(r"#\d+", "", plan.toString())

    whole = parsed(spark, sql)
    has_ctes = class_name(whole) == "UnresolvedWith"
    starts = [m.start() for m in re.finditer(r"(?i)\b(INSERT|CREATE|REPLACE)\b", sql)]
    ends = [m.start() for m in re.finditer(r"(?i)\b(SELECT|WITH|VALUES|FROM|TABLE)\b|\(", sql)]
    for start in starts:
        for end in [end for end in ends if end > start][:200]:
            with contextlib.suppress(Exception):  # most cuts do not parse
                cut = parsed(spark, sql[:start] + sql[end:])
                if shape(cut.child() if has_ctes else cut) == shape(query):
                    return sql[:start] + sql[end:]
    return ""


def tables_named(spark: Any, sql: str) -> List[str]:
    text = parsed(spark, sql).treeString()
    return [name.replace(", ", ".").lower() for name in re.findall(r"UnresolvedRelation \[([^\]]+)\]", text)]


def stand_ins_read(spark: Any, sql: str, script: Json) -> List[str]:
    """Resolving sees through views, and past a name that hides a table's."""
    text = analyzed(spark, sql).treeString()
    return [
        t["view"]
        for t in script["tables"]
        if f"Range ({range_start(t['view'])}," in text
        or "create" in t
        and f"{t['path']}[".replace("`", "").lower() in text.lower()
    ]


def provide(spark: Any, tables: List[Json], known: Json) -> None:
    """Gives each table its view. One with a catalog name is first made, in a catalog that ends with the launch."""
    for table in tables:
        if "create" in table and known.get(table["view"]) != table["create"]:
            if not has_private_catalog(spark):
                raise ValueError(
                    f"the generated {table['path']} needs a catalog that holds no real table; "
                    "leave spark.sql.catalog.spark_catalog and spark.sql.defaultCatalog unset"
                )
            for sql in table["create"]:
                spark.sql(sql)
            known[table["view"]] = table["create"]
        frame = read_held(spark, table["held"]) if "held" in table else load(spark, table, known)
        frame.createOrReplaceTempView(table["view"])


def rehearse(spark: Any, script: Json, held: Dict[str, str]) -> List[Json]:
    """Classes each statement under the settings that it will meet, and resolves the names in it."""
    answers = []
    resolving = True
    try:
        reset(spark, {key: value for key, value in script["settings"].items() if spark.conf.isModifiable(key)})
        provide(spark, script["tables"], {})
    except Exception:  # the answers about settings and tables have that error
        resolving = False
    views = {table["view"].strip("`").lower() for table in script["tables"]}
    given = set(views)
    for statement in script["statements"]:
        answer: Json = {}
        try:
            before = set(views)
            answer = classify(spark, statement["sql"], views)
            answer["names"] = tables_named(spark, statement["sql"])
            answer["lakes"] = lakes_named(spark, statement["sql"], answer.get("targets", []), before, given, held)
            # Only a query is resolved: Spark runs a CALL or an EXECUTE IMMEDIATE as it resolves it.
            query = statement["sql"] if answer["kind"] == "query" else answer.get("query")
            if resolving and query:
                with contextlib.suppress(Exception):  # a query's error is found below
                    answer["reads"] = stand_ins_read(spark, query, script)
            # What would read or write data is not run, so later names may be unknown.
            resolving = resolving and answer["kind"] not in ("cache", "session", "write")
            if resolving or answer["kind"] in ("set", "use"):
                spark.sql(statement["sql"])
        except Exception as error:
            answer["error"], resolving = reason(error), False
        answers.append(answer)
    return answers
