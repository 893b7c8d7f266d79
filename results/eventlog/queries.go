package eventlog

import "strings"

const maxPlanDepth = 5000

// queryEvent is the start of a query, a new plan for it, or its end.
type queryEvent struct {
	Query
	time int64
	plan []byte // still JSON, within the line: most plans are replaced before anyone needs them
}

func parseQuery(c *cursor, apply func(*builder, *queryEvent)) change {
	e := &queryEvent{Root: -1}
	for c.object(); c.member(); {
		switch string(c.key) {
		case "executionId":
			e.ID = c.int64()
		case "rootExecutionId":
			if id, ok := number(c.scalar()); ok {
				e.Root = id
			}
		case "jobGroupId":
			e.Group = c.text()
		case "description":
			e.Description = c.text()
		case "time":
			e.time = c.int64()
		case "errorMessage":
			e.Error = c.text()
		case "modifiedConfigs":
			e.Settings = c.texts()
		case "sparkPlanInfo":
			start := c.at
			c.skip()
			e.plan = c.line[start:c.at]
		default:
			c.skip()
		}
	}
	return func(b *builder) { apply(b, e) }
}

func (b *builder) startQuery(e *queryEvent) {
	query := new(e.Query)
	query.Start = b.noteTime(e.time)
	if query.Root < 0 {
		query.Root = query.ID
	}
	b.queries[query.ID] = query
	b.app.Queries = append(b.app.Queries, query)
	b.replan(e)
}

func (b *builder) replan(e *queryEvent) {
	if query := b.queries[e.ID]; query != nil && e.plan != nil {
		b.plans[query] = append(b.plans[query][:0], e.plan...)
	}
}

func (b *builder) endQuery(e *queryEvent) {
	query := b.queries[e.ID]
	if query == nil {
		if e.Error == "" { // Spark logs no start for a query that fails while it is planned
			b.dropped("", "the start of query %d", e.ID)
		}
		return
	}
	query.End, query.Error = b.noteTime(e.time), e.Error
	b.parseLastPlan(query)
}

func (b *builder) parseLastPlan(query *Query) {
	c := cursor{line: b.plans[query]}
	if c.line == nil {
		return
	}
	delete(b.plans, query)
	plan := b.parsePlan(&c, 0)
	if c.finished() {
		query.Plan = plan
	} else {
		b.problem(Damage, "the plan of query %d is damaged, or over the limit of %d levels", query.ID, maxPlanDepth)
	}
}

func (b *builder) parsePlan(c *cursor, depth int) *PlanNode {
	if depth > maxPlanDepth {
		c.fail()
	}
	n := &PlanNode{}
	for c.object(); c.member(); {
		switch string(c.key) {
		case "nodeName":
			n.Name = strings.TrimSpace(c.text())
		case "simpleString":
			n.Text = c.text()
		case "metadata":
			n.Metadata = c.texts()
		case "children":
			for c.array(); c.element(); {
				n.Children = append(n.Children, b.parsePlan(c, depth+1))
			}
		case "metrics":
			for c.array(); c.element(); {
				n.Metrics = append(n.Metrics, b.parseMetric(c))
			}
		default:
			c.skip()
		}
	}
	return n
}

func (b *builder) parseMetric(c *cursor) (m Metric) {
	for c.object(); c.member(); {
		switch string(c.key) {
		case "accumulatorId":
			m.ID = c.int64()
		case "name":
			m.Name = b.intern(c.scalar())
		default:
			c.skip()
		}
	}
	return m
}

func (b *builder) intern(raw []byte) string {
	text, ok := b.names[string(raw)]
	if !ok {
		text = unescape(raw)
		b.names[string(raw)] = text
	}
	return text
}

func parseDriverUpdates(c *cursor) change {
	var updates []Update
	for c.object(); c.member(); {
		if string(c.key) != "accumUpdates" {
			c.skip()
			continue
		}
		for c.array(); c.element(); {
			pair := c.ints()
			if len(pair) == 2 {
				updates = append(updates, Update{int64(pair[0]), int64(pair[1])})
			}
		}
	}
	return func(b *builder) { b.setValues(updates) }
}

// setValues keeps accumulators' values. Stages and the driver both log the total so far.
func (b *builder) setValues(values []Update) {
	for _, v := range values {
		b.values[v.ID] = v.Value
	}
}

func (b *builder) fillPlans() {
	for _, query := range b.app.Queries {
		b.parseLastPlan(query)
		for node := range query.Plan.All() {
			for i := range node.Metrics {
				m := &node.Metrics[i]
				m.Value, m.Known = b.values[m.ID]
			}
		}
	}
}
