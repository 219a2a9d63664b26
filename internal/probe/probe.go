// Package probe gathers the evidence for rollout.checks: it samples Prometheus in
// the background, and makes, reads and deletes the Jobs of smoke tests.
package probe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/secrets"
)

// Workload names the workload that is being checked.
type Workload struct {
	Namespace string
	Kind      v1alpha1.WorkloadKind
	Name      string
}

// Prober is safe for concurrent use, by one caller for each workload. No call waits for Prometheus.
type Prober struct {
	client  client.Writer
	live    client.Reader
	clock   clock.PassiveClock
	querier *querier
	// lifetime ends the queries in flight.
	lifetime context.Context

	mu       sync.Mutex
	memories map[Workload]*memory
}

// memory is what is known of a workload's checks but stored nowhere. Losing it only delays a verdict.
type memory struct {
	readings map[string]*check.Readings
	// refusals are the Jobs that could not be made.
	refusals []check.Run
}

// New returns a Prober that reads from live. It makes no request.
func New(
	lifetime context.Context, c client.Writer, live client.Reader, store *secrets.Store, guard netguard.Guard, clock clock.PassiveClock,
) *Prober {
	return &Prober{
		client: c, live: live, clock: clock, querier: newQuerier(store, guard), lifetime: lifetime, memories: map[Workload]*memory{},
	}
}

// Observe returns what is known. It makes a request only if one of the tracks has or had a Job.
func (p *Prober) Observe(ctx context.Context, w Workload, tracks []*v1alpha1.ImageTrack) check.Evidence {
	var evidence check.Evidence
	if slices.ContainsFunc(tracks, w.mayHaveJobs) {
		var err error
		if evidence.Runs, err = p.listRuns(ctx, w); err != nil {
			evidence.RunsUnknown = explainRefusal("its Job cannot be read", err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.memories[w]; m != nil {
		evidence.Runs = append(evidence.Runs, m.refusals...)
		evidence.Readings = map[string]check.Readings{}
		for id, readings := range m.readings {
			evidence.Readings[id] = *readings
		}
	}
	return evidence
}

// Do carries out the work that was derived from the evidence. What goes wrong in
// a query or in making a Job becomes evidence, and is no error.
func (p *Prober) Do(ctx context.Context, w Workload, evidence check.Evidence, work check.Work) error {
	var refusals []check.Run
	var errs []error
	for _, run := range evidence.Runs {
		switch needed := slices.Contains(work.Keep, run.Name); {
		case needed && run.UID == "":
			refusals = append(refusals, run)
		case !needed && run.UID != "":
			errs = append(errs, p.deleteJob(ctx, w, run))
		}
	}
	for _, start := range work.Starts {
		if problem := p.startJob(ctx, w, start); problem != nil {
			refusal := check.Run{Name: start.Name, Track: start.Track.Name, Outcome: check.Void, Ended: p.clock.Now(), Problem: *problem}
			refusals = append(refusals, refusal)
		}
	}
	p.remember(w, refusals, work.Queries)
	return errors.Join(errs...)
}

// remember replaces a workload's memory, and sends the queries that are due.
func (p *Prober) remember(w Workload, refusals []check.Run, queries []check.Query) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(refusals)+len(queries) == 0 {
		delete(p.memories, w)
		return
	}
	m := p.memories[w]
	if m == nil {
		m = &memory{readings: map[string]*check.Readings{}}
		p.memories[w] = m
	}
	m.refusals = refusals
	maps.DeleteFunc(m.readings, func(id string, _ *check.Readings) bool {
		return !slices.ContainsFunc(queries, func(q check.Query) bool { return q.ID == id })
	})
	for _, query := range queries {
		if m.readings[query.ID] == nil {
			m.readings[query.ID] = &check.Readings{}
		}
		if readings := m.readings[query.ID]; query.Text != "" && !readings.Asking {
			readings.Asking = true
			go p.sample(w.Namespace, query, readings)
		}
	}
}

func (p *Prober) sample(namespace string, query check.Query, into *check.Readings) {
	asked := p.clock.Now()
	sample := p.querier.ask(p.lifetime, namespace, query)
	sample.Query, sample.Asked = query.Text, asked

	p.mu.Lock()
	defer p.mu.Unlock()
	into.Asking = false
	if !query.Before.IsZero() {
		into.Baseline = &sample
		return
	}
	// Passes may still be reading the old slice. Only the last query is compared, and each can be long.
	kept := slices.Clone(into.Samples[max(len(into.Samples)+1-query.Spec.FailureCount(), 0):])
	for i := range kept {
		kept[i].Query = ""
	}
	into.Samples = append(kept, sample)
}
