package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// target bounds the ratio of a figure to its baseline. The zero target marks a figure given for information.
type target struct {
	ratio float64
	upper bool
}

func atLeast(ratio float64) target { return target{ratio: ratio} }
func atMost(ratio float64) target  { return target{ratio: ratio, upper: true} }

func (t target) String() string {
	if t.upper {
		return fmt.Sprintf("≤ %g×", t.ratio)
	}
	return fmt.Sprintf("≥ %g×", t.ratio)
}

// figure is one row of the report.
type figure struct {
	name     string
	value    float64
	unit     string
	baseline float64
	against  string // what the baseline is
	target   target
}

func (f figure) missed() bool {
	if f.target.upper {
		return f.value > f.baseline*f.target.ratio
	}
	return f.value < f.baseline*f.target.ratio
}

func (f figure) cells() []string {
	cells := []string{f.name, number(f.value) + " " + f.unit}
	if f.target == (target{}) {
		return append(cells, "", "", "", "")
	}
	result := "met"
	if f.missed() {
		result = "MISSED"
	}
	return append(cells,
		fmt.Sprintf("%s (%s)", number(f.baseline), f.against),
		fmt.Sprintf("%.2f×", f.value/f.baseline),
		f.target.String(),
		result)
}

func number(v float64) string {
	if v < 1000 {
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}

type report []figure

func (r *report) add(f figure) {
	*r = append(*r, f)
}

func (r *report) print(w io.Writer) error {
	rows := []string{"FIGURE\tMEASURED\tBASELINE\tRATIO\tTARGET\tRESULT"}
	for _, f := range *r {
		rows = append(rows, strings.Join(f.cells(), "\t"))
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(rows, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

// verdict fails if any target was missed.
func (r *report) verdict() error {
	var missed []string
	for _, f := range *r {
		if f.missed() {
			missed = append(missed, f.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed: %s", strings.Join(missed, "; "))
	}
	return nil
}
