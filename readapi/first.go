package readapi

import (
	"iter"
	"slices"
	"strings"
)

// firstOf returns the first n items in order, without holding or sorting them all.
func firstOf[T any](all iter.Seq[T], n int, compare func(a, b T) int) (first []T) {
	var cutoff *T // what follows it cannot be among them
	for item := range all {
		if cutoff != nil && compare(item, *cutoff) > 0 {
			continue
		}
		if first = append(first, item); len(first) >= 2*n {
			slices.SortFunc(first, compare)
			first, cutoff = first[:n], new(first[n-1])
		}
	}
	slices.SortFunc(first, compare)
	return first[:min(len(first), n)]
}

// idsAfter returns the n ids that come next after one.
func idsAfter(all iter.Seq[string], after string, n int) []string {
	later := func(yield func(string) bool) { all(func(id string) bool { return id <= after || yield(id) }) }
	return firstOf(later, n, strings.Compare)
}
