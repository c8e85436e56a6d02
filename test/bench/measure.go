package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"time"
)

// median takes a measurement once for each run, counting from 1, and logs the spread.
func (b *bench) median(what string, measure func(run int) (float64, error)) (float64, error) {
	samples := make([]float64, b.Runs)
	for i := range samples {
		var err error
		if samples[i], err = measure(i + 1); err != nil {
			return 0, fmt.Errorf("%s, run %d: %w", what, i+1, err)
		}
	}
	log.Printf("  %s: %.1f", what, samples)
	return percentile(samples, 50), nil
}

// percentile returns the sample of nearest rank.
func percentile(samples []float64, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(samples)) / 100))
	return slices.Sorted(slices.Values(samples))[rank-1]
}

func millisSince(t time.Time) float64 {
	return time.Since(t).Seconds() * 1000
}

func perSecondSince(t time.Time, count int) float64 {
	return float64(count) / time.Since(t).Seconds()
}

// memo holds a result that several scenarios need and the first of them computes.
type memo[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (m *memo[T]) get(compute func() (T, error)) (T, error) {
	m.once.Do(func() { m.value, m.err = compute() })
	return m.value, m.err
}
