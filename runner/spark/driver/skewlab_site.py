"""Lends skewlab the Hadoop and Spark clients of a site, with its configuration and login. It decides nothing.

Usage: spark-submit skewlab_site.py SOCKET. It starts no SparkContext, and answers JSON-RPC 1.0 until the socket closes.
"""

import collections
import functools
import json
import os
import socket
import sys
import threading
from typing import Any, Dict, Iterator, List, Tuple

from pyspark.java_gateway import launch_gateway
from skewlab_session import Json, class_name, reason

# skewlab does the retrying, since it knows the budget.
NO_RETRIES = {
    "yarn.resourcemanager.connect.max-wait.ms": "2000",
    "yarn.resourcemanager.connect.retry-interval.ms": "500",
    "yarn.client.failover-max-attempts": "4",
    "yarn.timeline-service.enabled": "false",
    "ipc.client.connect.max.retries": "1",
    "ipc.client.connect.max.retries.on.timeouts": "0",
    "ipc.client.rpc-timeout.ms": "15000",
}


class Site:
    def __init__(self) -> None:
        self.jvm = launch_gateway().jvm
        self.spark = self.jvm.org.apache.spark
        self.fs = self.jvm.org.apache.hadoop.fs
        self.conf = self.spark.SparkConf(True)

    def open(self, settings: Dict[str, str]) -> Json:
        defaults = {pair._1(): pair._2() for pair in self.conf.getAll()}
        for key, value in settings.items():
            self.conf.set(key, value)
        self.hadoop = self.spark.deploy.SparkHadoopUtil.get().newConfiguration(self.conf)
        home = os.environ.get("SPARK_HOME", "")
        user = self.jvm.org.apache.hadoop.security.UserGroupInformation.getCurrentUser()
        return {
            "defaults": defaults,
            "home": home,
            "conf_dir": os.environ.get("SPARK_CONF_DIR") or os.path.join(home, "conf"),
            "user": user.getShortUserName(),
            "full_user": user.getUserName(),
            "knows_yarn": bool(os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")),
        }

    def locate(self, path: str) -> Any:
        located = self.fs.Path(path)
        system = located.getFileSystem(self.hadoop)
        # The raw one writes no .crc files.
        return located, system.getRawFileSystem() if class_name(system) == "LocalFileSystem" else system

    def qualify(self, path: str) -> str:
        located, system = self.locate(path)
        return str(system.makeQualified(located).toString())

    def make(self, path: str) -> None:
        located, system = self.locate(path)
        if not system.mkdirs(located, self.fs.permission.FsPermission("700")):
            raise OSError(f"cannot make the folder {path}")

    def statuses(self, path: str) -> Iterator[Tuple[str, Any]]:
        located, system = self.locate(path)
        if system.exists(located):
            found, root = system.listFiles(located, True), system.makeQualified(located).toString()
            while found.hasNext():
                status = found.next()
                yield status.getPath().toString()[len(root) :].lstrip("/"), status

    def files(self, path: str) -> Dict[str, int]:
        return {name: status.getLen() for name, status in self.statuses(path)}

    def modified(self, path: str) -> Dict[str, int]:
        return {name: status.getModificationTime() for name, status in self.statuses(path)}

    def folders(self, path: str) -> Dict[str, int]:
        located, system = self.locate(path)
        inside = [s.getPath() for s in system.listStatus(located) if s.isDirectory()] if system.exists(located) else []
        return {folder.getName(): system.getContentSummary(folder).getLength() for folder in inside}

    def copy(self, source: str, target: str) -> None:
        (old, reading), (new, writing) = self.locate(source), self.locate(target)
        self.fs.FileUtil.copy(reading, old, writing, new, False, True, self.hadoop)

    def publish(self, source: str, target: str) -> None:
        new, system = self.locate(target)
        draft = self.fs.Path(new.getParent(), "." + new.getName())
        self.copy(source, draft.toString())
        system.setPermission(draft, self.fs.permission.FsPermission("770"))
        if not system.rename(draft, new):
            raise OSError(f"cannot rename to {target}")

    def remove(self, path: str) -> None:
        located, system = self.locate(path)
        system.delete(located, True)

    @functools.lru_cache(maxsize=None)  # noqa: B019 (there is one Site)
    def yarn(self) -> Any:
        conf = self.jvm.org.apache.hadoop.yarn.conf.YarnConfiguration(self.hadoop)
        for key, value in NO_RETRIES.items():
            conf.set(key, value)
        client = self.jvm.org.apache.hadoop.yarn.client.api.YarnClient.createYarnClient()
        client.init(conf)
        client.start()
        return client

    def yarn_layout(self) -> Json:
        records = self.jvm.org.apache.hadoop.yarn.api.records
        states = self.jvm.java.lang.reflect.Array.newInstance(records.NodeState.RUNNING.getDeclaringClass(), 1)
        states[0] = records.NodeState.RUNNING
        sizes = [node.getCapability() for node in self.yarn().getNodeReports(states)]
        return {
            "queues": [queue.getQueueName() for queue in self.yarn().getAllQueues()],
            "nodes": [{"memory_mb": size.getMemorySize(), "cores": size.getVirtualCores()} for size in sizes],
        }

    def application_id(self, text: str) -> Any:
        return self.jvm.org.apache.hadoop.yarn.api.records.ApplicationId.fromString(text)

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def active_states(self) -> Any:
        state = self.jvm.org.apache.hadoop.yarn.api.records.YarnApplicationState
        return self.jvm.java.util.EnumSet.of(
            state.NEW, state.NEW_SAVING, state.SUBMITTED, state.ACCEPTED, state.RUNNING
        )

    def yarn_applications(self, tag: str, also: List[str]) -> List[Json]:
        reports = list(self.yarn().getApplications(self.active_states()))
        if tag:
            reports += list(self.yarn().getApplications(None, None, {tag}))
        found = {app["id"]: app for app in map(application_of, reports)}
        for name in set(also) - set(found):
            try:
                found[name] = application_of(self.yarn().getApplicationReport(self.application_id(name)))
            except Exception as error:
                if "ApplicationNotFoundException" not in reason(error):
                    raise
        return list(found.values())

    def yarn_used(self) -> Dict[str, int]:
        """Gives the MiB that each queue without children holds. YARN hides that from nobody."""
        used: Dict[str, int] = collections.Counter()
        for queue in self.yarn().getAllQueues():
            if not queue.getChildQueues() and queue.getQueueStatistics():
                used[queue.getQueueName()] += queue.getQueueStatistics().getAllocatedMemoryMB()
        return used

    def yarn_granted(self, name: str) -> int:
        """Gives the MiB of an application's first executor, or 0."""
        attempt = self.yarn().getApplicationReport(self.application_id(name)).getCurrentApplicationAttemptId()
        master = self.yarn().getApplicationAttemptReport(attempt).getAMContainerId()
        others = (c for c in self.yarn().getContainers(attempt) if master and not c.getContainerId().equals(master))
        return next((c.getAllocatedResource().getMemorySize() for c in others), 0)

    def yarn_kill(self, name: str) -> None:
        self.yarn().killApplication(self.application_id(name), "Killed by skewlab")

    def kubernetes_open(self, url: str, login: str) -> None:
        factory = getattr(getattr(self.spark.deploy.k8s, "SparkKubernetesClientFactory$"), "MODULE$")
        kind = getattr(getattr(self.spark.deploy.k8s, "SparkKubernetesClientFactory$ClientType$"), "MODULE$")
        create = next(m for m in factory.getClass().getMethods() if m.getName() == "createKubernetesClient")
        none = self.jvm.scala.Option.empty()
        files = [none] * (create.getParameterCount() - 5)  # older Sparks take one more
        self.kubernetes = factory.createKubernetesClient(url, none, login, kind.Submission(), self.conf, *files)

    def pods(self, namespace: str, labels: str, fields: str) -> Any:
        fabric8, pods = self.jvm.io.fabric8.kubernetes, self.kubernetes.pods()
        options = fabric8.api.model.ListOptions()
        options.setLabelSelector(labels or None)
        options.setFieldSelector(fields or None)
        found = (pods.inNamespace(namespace) if namespace else pods.inAnyNamespace()).list(options)
        return json.loads(fabric8.client.utils.Serialization.asJson(found))

    def pod_log(self, namespace: str, name: str) -> str:
        return str(self.kubernetes.pods().inNamespace(namespace).withName(name).tailingLines(2000).getLog())

    def delete_pod(self, namespace: str, name: str, seconds: int) -> None:
        self.kubernetes.pods().inNamespace(namespace).withName(name).withGracePeriod(seconds).delete()

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def rpc(self) -> Any:
        conf = self.conf.clone().set("spark.rpc.askTimeout", "15s").set("spark.rpc.lookupTimeout", "15s")
        secret_file = getattr(self.spark.SecurityManager, "$lessinit$greater$default$3")()  # a default argument
        security = self.spark.SecurityManager(conf, self.jvm.scala.Option.empty(), secret_file)
        return self.spark.rpc.RpcEnv.create("skewlab", "localhost", 0, conf, security, True)

    def standalone(self, master: str) -> Json:
        endpoint = self.rpc().setupEndpointRef(self.spark.rpc.RpcAddress.fromSparkURL(master), "Master")
        question = getattr(getattr(self.spark.deploy, "DeployMessages$RequestMasterState$"), "MODULE$")
        state = endpoint.askSync(question, self.jvm.scala.reflect.ClassTag.AnyRef())
        return {
            "active": state.status().toString() == "ALIVE",
            "nodes": [{"memory_mb": worker.memory(), "cores": worker.cores()} for worker in state.workers()],
            "applications": [{"id": app.id(), "launched": app.startTime()} for app in state.activeApps()],
        }


def application_of(report: Any) -> Json:
    usage, state = report.getApplicationResourceUsageReport(), report.getYarnApplicationState().toString()
    return {
        "id": report.getApplicationId().toString(),
        "queue": report.getQueue(),
        "tags": list(report.getApplicationTags()),
        "over": state in ("FINISHED", "FAILED", "KILLED"),
        "final": report.getFinalApplicationStatus().toString(),
        "diagnostics": report.getDiagnostics(),
        "submitted": report.getStartTime(),
        "launched": report.getLaunchTime() or (report.getStartTime() if state == "RUNNING" else 0),
        "finished": report.getFinishTime(),
        "used_mb": usage.getUsedResources().getMemorySize() if usage else 0,
        "vcore_seconds": usage.getVcoreSeconds() if usage else 0,
        "memory_mb_seconds": usage.getMemorySeconds() if usage else 0,
    }


def main() -> None:
    line = socket.socket(socket.AF_UNIX)
    line.connect(sys.argv[1])
    site, turn = Site(), threading.Lock()

    def answer(call: Json) -> None:
        try:
            result = getattr(site, call["method"])(**call["params"][0])
            reply = {"id": call["id"], "result": {} if result is None else result}
        except Exception as error:
            reply = {"id": call["id"], "error": reason(error)}
        with turn:
            line.sendall(json.dumps(reply).encode() + b"\n")

    for text in line.makefile(encoding="utf-8"):
        threading.Thread(target=answer, args=(json.loads(text),), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
