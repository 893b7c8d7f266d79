package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Pod is the part of Kubernetes' own record that skewlab reads.
type Pod struct {
	Metadata struct {
		Name, Namespace string
		Labels          map[string]string
		Created         time.Time               `json:"creationTimestamp"`
		Deleted         time.Time               `json:"deletionTimestamp"`
		Owners          []struct{ Kind string } `json:"ownerReferences"`
	}
	Spec   struct{ NodeName string }
	Status struct {
		Phase, Reason, Message string
		Conditions             []struct{ Type, Status, Reason, Message string }
		ContainerStatuses      []struct {
			State struct{ Waiting, Running, Terminated containerState }
		}
	}
}

type containerState struct {
	Reason, Message string
	ExitCode        int
	StartedAt       time.Time
}

// OpenKubernetes logs in as spark-submit does, or in client mode as the driver does.
func (c *Client) OpenKubernetes(ctx context.Context, master string, clusterMode bool) error {
	url, login := strings.TrimPrefix(master, "k8s://"), "spark.kubernetes.authenticate"
	if !strings.Contains(url, "://") {
		url = "https://" + url
	}
	if clusterMode {
		login += ".submission"
	}
	return c.call(ctx, "kubernetes_open", Params{"url": url, "login": login}, nil)
}

// Pods lists those of a namespace, or with "" of all, that fit selectors of labels and of fields.
func (c *Client) Pods(ctx context.Context, namespace, labels, fields string) ([]Pod, error) {
	list, err := Ask[struct{ Items []Pod }](ctx, c, "pods", Params{"namespace": namespace, "labels": labels, "fields": fields})
	return list.Items, err
}

// PodLog gives the end of a pod's output.
func (c *Client) PodLog(ctx context.Context, namespace, name string) (string, error) {
	return Ask[string](ctx, c, "pod_log", Params{"namespace": namespace, "name": name})
}

// DeletePod leaves Spark some seconds to close its event log.
func (c *Client) DeletePod(ctx context.Context, pod Pod) error {
	return c.call(ctx, "delete_pod", Params{"namespace": pod.Metadata.Namespace, "name": pod.Metadata.Name, "seconds": 8}, nil)
}

// IsDriver reports whether the pod is a Spark driver's.
func (p Pod) IsDriver() bool { return p.Metadata.Labels["spark-role"] == "driver" }

// IsOver reports whether its containers have ended.
func (p Pod) IsOver() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

// BelongsToNode reports whether it is one that a node always has, such as a log collector's.
func (p Pod) BelongsToNode() bool {
	return p.Metadata.Namespace == "kube-system" ||
		slices.ContainsFunc(p.Metadata.Owners, func(o struct{ Kind string }) bool { return o.Kind == "DaemonSet" || o.Kind == "Node" })
}

// Started is when a container began to run, in epoch milliseconds, or 0.
func (p Pod) Started() int64 {
	for _, c := range p.Status.ContainerStatuses {
		if at := cmp.Or(c.State.Running.StartedAt, c.State.Terminated.StartedAt); !at.IsZero() {
			return at.UnixMilli()
		}
	}
	return 0
}

// WhyWaiting says what keeps the pod from running, if anything does, and whether waiting is in vain.
func (p Pod) WhyWaiting() (why string, lasts bool) {
	for _, c := range p.Status.ContainerStatuses {
		hopeless := []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}
		if waiting := c.State.Waiting; slices.Contains(hopeless, waiting.Reason) {
			return waiting.Message, true
		}
	}
	for _, c := range p.Status.Conditions {
		if c.Reason == "Unschedulable" {
			return c.Message, false
		}
	}
	return "", false
}

// WhyEnded gives the kubelet's reason for a pod's failure, or else its container's.
func (p Pod) WhyEnded() string {
	if p.Status.Reason != "" {
		return p.Status.Reason + ": " + p.Status.Message
	}
	for _, c := range p.Status.ContainerStatuses {
		if end := c.State.Terminated; end.ExitCode != 0 {
			return fmt.Sprintf("exit code %d (%s)", end.ExitCode, end.Reason)
		}
	}
	return ""
}

// Disruption says how someone took the pod away, or gives "". The kubelet evicts one for what it used itself.
func (p Pod) Disruption() string {
	for _, c := range p.Status.Conditions {
		if c.Type == "DisruptionTarget" && c.Status == "True" && p.Status.Reason != "Evicted" {
			return c.Message
		}
	}
	if !p.Metadata.Deleted.IsZero() {
		return "its driver's pod was deleted"
	}
	return ""
}
