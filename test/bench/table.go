package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// noTarget marks a row that is there for comparison.
const noTarget = -1

type row struct {
	measure, unit string
	value, atMost float64
}

type table []row

func (t *table) add(measure string, value float64, unit string, atMost float64) {
	*t = append(*t, row{measure: measure, unit: unit, value: value, atMost: atMost})
}

func (t *table) markdown(judge bool) string {
	var text strings.Builder
	text.WriteString("| Measure | Result | Target |\n|---|---|---|\n")
	for _, r := range *t {
		target := "–"
		if judge && r.atMost != noTarget {
			target = "≤ " + quantity(r.atMost, r.unit)
			if rounded(r.value) > rounded(r.atMost) {
				target += ", **missed**"
			}
		}
		fmt.Fprintf(&text, "| %s | %s | %s |\n", r.measure, quantity(r.value, r.unit), target)
	}
	return text.String()
}

// rounded keeps whole numbers from 100, one decimal from 10, and else two.
func rounded(value float64) float64 {
	switch size := math.Abs(value); {
	case size >= 100:
		return math.Round(value)
	case size >= 10:
		return math.Round(value*10) / 10
	default:
		return math.Round(value*100) / 100
	}
}

func quantity(value float64, unit string) string {
	if math.IsInf(value, 1) {
		return "never"
	}
	return strings.TrimSpace(strconv.FormatFloat(rounded(value), 'f', -1, 64) + " " + unit)
}

// count writes 10000 as 10,000.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
