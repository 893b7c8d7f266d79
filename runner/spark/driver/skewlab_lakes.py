"""Holds Delta and Iceberg tables at one snapshot, and makes the copies that a MERGE, UPDATE or DELETE may change."""

import functools
import re
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Set

from skewlab_plans import has_files, parsed
from skewlab_session import Json, class_name, hadoop_path, items, lacks_class, quoted, reason

CHANGES = ("MergeIntoTable", "UpdateTable", "DeleteFromTable")
COPIES = "skewlab_copies"  # the catalog of Iceberg's
# With any of these, a copy's commit would write or delete in the folders of the original.
PLACES = re.compile(r"write\.(.*\.path|location-provider\.impl|metadata\.delete-after-commit\..*|wap\..*)")
PART = r"(?:`(?:[^`]|``)*`|\w+)"
NAME = re.compile(rf"{PART}(?:\s*\.\s*{PART})*")


@functools.lru_cache(maxsize=None)
def has_lakes(spark: Any) -> bool:
    return not all(
        lacks_class(spark, name) for name in ("org.apache.spark.sql.delta.DeltaLog", "org.apache.iceberg.Table")
    )


def iceberg_table(leaf: Any) -> Any:
    is_iceberg = class_name(leaf) == "DataSourceV2Relation" and class_name(leaf.table()) == "SparkTable"
    table = leaf.table().table() if is_iceberg else None
    return table if table is not None and "MetadataTable" not in table.getClass().getSuperclass().getName() else None


def lake_of(spark: Any, leaf: Any) -> Optional[Json]:
    """Gives the table that a plan's leaf reads, with its latest snapshot."""
    if has_files(leaf):
        files = leaf.relation().location()
        if class_name(files) != "TahoeLogFileIndex" or files.isTimeTravelQuery():
            return None
        snapshot, source = files.getSnapshot(), files.path().toString()
        name = leaf.catalogTable().get().qualifiedName() if leaf.catalogTable().isDefined() else source
        lake = {"format": "delta", "id": snapshot.metadata().id(), "version": str(snapshot.version()), "holds": True}
        return {**lake, "source": source, "table": name.replace("spark_catalog.", "", 1)}
    table = iceberg_table(leaf)
    if table is None:
        return None
    table.refresh()
    snapshot = table.currentSnapshot()
    # A snapshot is read with the columns that it had, and on the main branch.
    holds = snapshot is not None and snapshot.schemaId() == table.schema().schemaId()
    return {
        "format": "iceberg",
        "id": table.uuid().toString(),
        "version": str(snapshot.snapshotId()) if snapshot else "",
        "holds": holds and not spark.conf.get("spark.wap.branch", ""),
        "source": table.name(),
        "table": table.name(),
    }


def leaves_of(frame: Any) -> List[Any]:
    return items(frame._jdf.queryExecution().analyzed().collectLeaves())


def latest(spark: Any, lake: Json) -> Any:
    return spark.read.format(lake["format"]).load(lake["source"])


def read_held(spark: Any, lake: Json) -> Any:
    return spark.read.format(lake["format"]).option("versionAsOf", lake["version"]).load(lake["source"])


def lakes_in(spark: Any, frame: Any, held: Dict[str, str]) -> List[Json]:
    """Held has each table's version, by its id. It gains those that are new."""
    lakes = [lake for lake in (lake_of(spark, leaf) for leaf in leaves_of(frame)) if lake] if has_lakes(spark) else []
    for lake in lakes:
        if held.setdefault(lake["id"], lake["version"]) != lake["version"]:
            lake.update(version=held[lake["id"]], holds=bool(held[lake["id"]]))
            try:
                read_held(spark, lake)
            except Exception as error:
                lake["error"] = reason(error)
    return lakes


def view_in(frame: Any) -> Any:
    plan = frame._jdf.queryExecution().analyzed()
    while class_name(plan) == "SubqueryAlias":
        plan = plan.child()
    return plan if class_name(plan) == "View" else None


class Mention(NamedTuple):
    parts: List[str]
    start: int
    end: int  # 0 where the name is not spelt out
    lacks_alias: bool
    is_bare: bool  # the grammar allows neither an alias nor a version here
    is_source: bool  # of a MERGE

    def name(self) -> str:
        return ".".join(self.parts).lower()


def mentions_in(plan: Any, sql: str, above: List[str], ctes: Set[str], is_source: bool = False) -> Iterator[Mention]:
    """Above has the kinds of the operators over the plan, the nearest first."""
    kind = class_name(plan)
    if kind == "UnresolvedRelation":
        parts, origin = items(plan.multipartIdentifier()), plan.origin().startIndex()
        start = origin.get() if origin.isDefined() else 0
        found = NAME.match(sql, start)
        end = (
            found.end() if found and re.sub(r"[`\s]", "", found.group()) == re.sub(r"[`\s]", "", ".".join(parts)) else 0
        )
        is_bare = (
            above[:1] == ["target"] or re.search(r"(?i)\bTABLE[\s(]*$", sql[max(start - 200, 0) : start]) is not None
        )
        if ".".join(parts).lower() not in ctes:
            yield Mention(parts, start, end, above[:1] != ["SubqueryAlias"], is_bare, is_source)
        return
    inner = items(plan.innerChildren())
    if kind == "InsertIntoStatement":
        yield from mentions_in(plan.table(), sql, ["target"], set())
    if kind == "UnresolvedWith":
        for alias in inner:
            own = {alias.alias().lower()}
            is_recursive = "allowRecursion" in dir(plan) and plan.allowRecursion()
            yield from mentions_in(alias.child(), sql, [], ctes | own if is_recursive else ctes)
            ctes = ctes | own
        inner = []
    for i, child in enumerate(items(plan.children()) + inner):
        passes_on = is_source and kind == "SubqueryAlias" or kind == "MergeIntoTable" and i == 1
        yield from mentions_in(child, sql, [kind, *above], ctes, passes_on)


@functools.lru_cache(maxsize=None)
def mentions(spark: Any, sql: str) -> List[Mention]:
    """Finds the names of tables in a statement, the last first."""
    found = {m.start: m for m in mentions_in(parsed(spark, sql), sql, [], set())}
    return [found[start] for start in sorted(found, reverse=True)]


def lakes_named(
    spark: Any, sql: str, targets: List[str], views: Set[str], given: Set[str], held: Dict[str, str]
) -> List[Json]:
    """Says which tables a statement's names stand for. Views are the temporary ones, and given those under `tables`."""
    if not has_lakes(spark):
        return []
    found = []
    for mention in mentions(spark, sql) + [Mention(target.split("."), 0, 1, False, True, False) for target in targets]:
        try:
            frame = spark.table(".".join(map(quoted, mention.parts)))
        except Exception:  # the script may make it
            continue
        name, view = mention.name(), view_in(frame)
        if name in views and (view is None or view.desc().viewText().isDefined()):
            continue  # the statement that made it has its tables
        if len(mention.parts) > 2 and re.match("(branch|tag|snapshot_id|at_timestamp)_", mention.parts[-1]):
            continue  # Iceberg's way to name another snapshot
        by = "view" if not mention.end or view and name not in given else "given" if view else "name"
        lakes = lakes_in(spark, frame, held)
        found += [{**lake, "name": name, "by": by, "bare": mention.is_bare} for lake in lakes]
    return found


def name_of_copy(copy: Json) -> str:
    return (
        f"delta.{quoted(copy['folder'])}"
        if copy["format"] == "delta"
        else f"{COPIES}.`{copy['folder'].rpartition('/')[2]}`"
    )


def rewritten(spark: Any, sql: str, versions: Dict[str, str], copies: Dict[str, str]) -> str:
    """Gives some names a version, and puts the name of a copy in the place of others."""
    for mention in mentions(spark, sql):
        text, alias = (
            sql[mention.start : mention.end],
            f" AS {quoted(mention.parts[-1])}" if mention.lacks_alias else "",
        )
        if mention.name() in copies:
            text = copies[mention.name()] + ("" if mention.is_bare else alias)
        elif mention.name() in versions and not mention.is_bare:
            text = f"{text} VERSION AS OF {versions[mention.name()]}"
            text = f"(SELECT * FROM {text}){alias}" if mention.is_source else text
        if mention.end:
            sql = sql[: mention.start] + text + sql[mention.end :]
    return sql


def make_copy(spark: Any, copy: Json) -> None:
    """Only the table's log is copied. The copy reads the original's files, and writes its own."""
    if copy["format"] == "delta":
        original = f"delta.{quoted(copy['source'])} VERSION AS OF {copy['version']}"
        spark.sql(f"CREATE TABLE {name_of_copy(copy)} SHALLOW CLONE {original}")
        return
    iceberg, table = spark._jvm.org.apache.iceberg, iceberg_table(leaves_of(latest(spark, copy))[0])
    table.refresh()
    current = table.operations().current()
    builder = iceberg.TableMetadata.buildFrom(current).setLocation(copy["folder"])
    builder.removeProperties({key for key in current.properties() if PLACES.fullmatch(key)} | {"gc.enabled"})
    builder.setProperties({"gc.enabled": "false"})
    if copy["version"]:
        builder.setBranchSnapshot(int(copy["version"]), "main")
    else:
        builder.removeRef("main")
    files = iceberg.hadoop.HadoopFileIO(spark._jsc.hadoopConfiguration())
    iceberg.TableMetadataParser.write(
        builder.build(), files.newOutputFile(copy["folder"] + "/metadata/v1.metadata.json")
    )
    hint, system = hadoop_path(spark, copy["folder"] + "/metadata/version-hint.text")
    stream = system.create(hint)
    stream.writeBytes("1")
    stream.close()
    catalog = {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "hadoop",
        ".warehouse": copy["folder"].rpartition("/")[0],
    }
    for key, value in catalog.items():
        spark.conf.set(f"spark.sql.catalog.{COPIES}{key}", value)


def moved(spark: Any, watched: List[Json]) -> List[str]:
    """Names the tables that no longer have the version that they are watched for."""
    return [
        lake["table"]
        for lake in watched
        if [now["version"] for now in lakes_in(spark, latest(spark, lake), {})] != [lake["version"]]
    ]
