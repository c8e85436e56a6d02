package await

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// No label names the job, since a job's name may hold a tenant's.
var (
	retries = promauto.NewCounter(prometheus.CounterOpts{
		Name: "skyledger_job_retries_total", Help: "Failures of background jobs, each of which is tried again.",
	})
	pendingRetries = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "skyledger_job_retries_pending", Help: "Background jobs that have failed, and wait to try again.",
	})
)
