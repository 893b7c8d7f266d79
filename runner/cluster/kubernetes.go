package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"skewlab/internal/sparkconf"
	"skewlab/runner"
	"skewlab/runner/cluster/site"
	"skewlab/runner/spark/install"
)

const (
	// The labels that give each pod its run's tag and its job's.
	runLabel = "skewlab-run"
	jobLabel = "skewlab-job"
	// driverLogFile is in a job's folder, since the driver's pod does not stay.
	driverLogFile = "driver.log"
)

// kubernetes has no queues. An application is a driver's pod, and a tenant is any other pod on the same nodes.
type kubernetes struct {
	*remote
	containers
	pods      []site.Pod // the job's, at the last listing
	nodes     []string   // that skewlab's pods were last seen on
	seesOwn   bool       // the account may list only the run's namespace
	toldWaits bool
}

func (k *kubernetes) checkFits(string, map[string]string) error { return nil } // nodes may come on demand
func (k *kubernetes) hasStarted(own *application) bool {
	return !k.spec.DriverIsRemote() || own != nil && own.Launched > 0
}

func (k *kubernetes) namespace() string {
	return cmp.Or(k.withDefaults(k.login.Settings)["spark.kubernetes.namespace"], "default")
}

func (k *kubernetes) readLayout(ctx context.Context) (state, error) {
	err := k.site.OpenKubernetes(ctx, k.spec.Master, k.spec.DriverIsRemote())
	if err == nil {
		_, err = k.site.Pods(ctx, k.namespace(), runLabel, "")
	}
	return state{}, k.noAnswer(err)
}

func (k *kubernetes) configure(job Job, settings map[string]string) {
	for _, role := range []string{"driver", "executor"} {
		settings["spark.kubernetes."+role+".label."+runLabel] = k.runTag
		settings["spark.kubernetes."+role+".label."+jobLabel] = k.jobTag(job)
	}
	if !k.spec.DriverIsRemote() {
		return
	}
	const uploadPath, overhead = "spark.kubernetes.file.upload.path", "spark.kubernetes.memoryOverheadFactor"
	all := k.withDefaults(settings)
	if !job.IsApp && !k.login.AsRequested { // else Spark takes SQL for a Python job, since skewlab's driver is one
		settings[overhead] = cmp.Or(all[overhead], fmt.Sprint(sparkconf.OverheadFactor))
	}
	settings[uploadPath] = cmp.Or(all[uploadPath], k.jobFolder(job))
	settings["spark.kubernetes.driver.pod.name"] = k.jobTag(job)
	settings["spark.kubernetes.submission.waitAppCompletion"] = "true"
	if k.spec.ProxyUser != "" {
		settings["spark.kubernetes.driverEnv."+proxyUserVariable] = k.spec.ProxyUser
	} else {
		k.nameUser(settings, "spark.kubernetes.driverEnv.")
	}
}

func (k *kubernetes) applications(ctx context.Context, tag string, _ []string) (apps []application, err error) {
	pods, err := k.site.Pods(ctx, k.namespace(), runLabel, "")
	if err != nil {
		return nil, err
	}
	var nodes []string
	k.pods = nil
	for _, pod := range pods {
		isOwn := pod.Metadata.Labels[jobLabel] == tag
		if isOwn {
			k.pods, nodes = append(k.pods, pod), append(nodes, pod.Spec.NodeName)
		}
		if isOwn && pod.IsDriver() {
			apps = append(apps, applicationOf(pod))
		} else if tag == "" && !pod.IsOver() { // it keeps `clean` from its run's files
			apps = append(apps, application{ID: "the pod " + pod.Metadata.Name, Tags: []string{pod.Metadata.Labels[runLabel]}})
		}
	}
	if nodes = slices.DeleteFunc(nodes, func(node string) bool { return node == "" }); len(nodes) > 0 {
		k.nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	}
	for _, node := range k.nodes {
		tenants, err := k.tenantsOn(ctx, node)
		if err != nil {
			return nil, err
		}
		apps = append(apps, tenants...)
	}
	return apps, nil
}

func applicationOf(driver site.Pod) application {
	app := application{
		ID: driver.Metadata.Labels["spark-app-selector"], Tags: []string{driver.Metadata.Labels[jobLabel]}, Over: driver.IsOver(),
		Submitted: driver.Metadata.Created.UnixMilli(), Launched: driver.Started(), Lingers: true, Final: "UNDEFINED",
	}
	if app.Over {
		app.Final, app.Diagnostics = strings.ToUpper(driver.Status.Phase), driver.WhyEnded()
	}
	if why := driver.Disruption(); why != "" && app.Final != "SUCCEEDED" {
		app.Final, app.Diagnostics = "KILLED", why
	}
	return app
}

func (k *kubernetes) tenantsOn(ctx context.Context, node string) (apps []application, err error) {
	namespace := ""
	if k.seesOwn {
		namespace = k.namespace()
	}
	pods, err := k.site.Pods(ctx, namespace, "", "status.phase=Running,spec.nodeName="+node)
	if err != nil && !k.seesOwn && strings.Contains(err.Error(), "forbidden") {
		k.seesOwn = true
		fmt.Fprintf(k.Log, "This account may list only the pods of the namespace %s, so other tenants go unseen.\n", k.namespace())
		return k.tenantsOn(ctx, node)
	}
	for _, pod := range pods {
		if m := pod.Metadata; m.Labels[runLabel] != k.runTag && !pod.BelongsToNode() {
			apps = append(apps, application{
				ID:       fmt.Sprintf("the pod %s/%s on %s", m.Namespace, m.Name, node),
				Launched: pod.Started(), Elsewhere: m.Namespace != k.namespace(),
			})
		}
	}
	return apps, err
}

func (k *kubernetes) checkOn(ctx context.Context, w *watch) error {
	for _, pod := range k.pods {
		why, lasts := pod.WhyWaiting()
		if lasts {
			return fmt.Errorf("Kubernetes cannot start the pod %s: %s", pod.Metadata.Name, why) //nolint:staticcheck // a name
		}
		if why != "" && !k.toldWaits {
			k.toldWaits = true
			fmt.Fprintf(k.Log, "The pod %s waits: %s\n", pod.Metadata.Name, why)
		}
	}
	// Only the driver hears that its executors were refused, and it would ask for ever.
	isAlone := !slices.ContainsFunc(k.pods, func(pod site.Pod) bool { return !pod.IsDriver() })
	output := filepath.Join(w.job.Dir, outputFile)
	if k.spec.DriverIsRemote() {
		output = filepath.Join(w.job.Dir, driverLogFile)
		if k.hasStarted(w.own) && (isAlone || w.own.Over) {
			if log, err := k.site.PodLog(ctx, k.namespace(), k.jobTag(w.job)); err == nil {
				_ = os.WriteFile(output, []byte(log), 0o600) // without it, a failure has a poorer reason
			}
		}
	}
	if isAlone && (w.own == nil || !w.own.Over) && w.step < 1 {
		return refusalIn(output, "executors' pods")
	}
	return nil
}

var podRefusal = regexp.MustCompile(`Failure executing: POST at: \S+/pods\S* Message: (.*?)\.* Received status`)

func refusalIn(outputFile, what string) error {
	output, _ := os.ReadFile(outputFile)
	if m := podRefusal.FindSubmatch(output); m != nil {
		return fmt.Errorf("Kubernetes refused the %s: %s", what, m[1]) //nolint:staticcheck // a name
	}
	return nil
}

// conclude goes by the driver's pod in cluster mode, where spark-submit's exit code is not the driver's.
func (k *kubernetes) conclude(job Job, ended *Ending, own *application) error {
	switch log := filepath.Join(job.Dir, driverLogFile); {
	case !k.spec.DriverIsRemote():
	case own == nil:
		return refusalIn(filepath.Join(job.Dir, outputFile), "driver's pod")
	case own.Final == "SUCCEEDED":
		ended.Exit, ended.Cause = nil, install.Cause(log, nil)
	default:
		ended.Exit = errors.New(cmp.Or(own.Diagnostics, "no known exit code"))
		ended.Cause = fmt.Sprintf("the driver's pod ended with %v: %s", ended.Exit, install.Cause(log, nil))
	}
	return nil
}

// kill returns once the pods are gone. A driver's takes its service and its config maps along.
func (k *kubernetes) kill(ctx context.Context, tag string) error {
	selector := jobLabel + "=" + tag
	if tag == k.runTag {
		selector = runLabel + "=" + tag
	}
	return k.retry(ctx, func() error {
		for deadline := time.Now().Add(cleanupLimit); ; runner.Sleep(ctx, runner.PollEvery/4) {
			pods, err := k.site.Pods(ctx, k.namespace(), selector, "")
			for _, pod := range pods {
				if pod.Metadata.Deleted.IsZero() {
					err = errors.Join(err, k.site.DeletePod(ctx, pod))
				}
			}
			// One on a node that is lost stays until that is.
			if err != nil || len(pods) == 0 || time.Now().After(deadline) {
				return err
			}
		}
	})
}
