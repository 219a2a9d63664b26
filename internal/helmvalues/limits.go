package helmvalues

import "errors"

// A repository is untrusted, so all work on it is paid for from a budget. A unit is a few nanoseconds.
const (
	chartBudget = 256 << 20
	// roundBudget is for all that is done between two changes to the repository.
	roundBudget = 2 << 30

	stepCost    = 32
	useCost     = 512
	patternCost = 16 << 10
	// pathCost also keeps the paths of a chart fewer than the private-use characters.
	pathCost = 4 << 10
	// keepCost is for a byte of text that may stay in memory.
	keepCost = 8
	// parseCost is for a byte of a file that is parsed.
	parseCost = 4

	maxDepth = 400
	// The template parser takes some 60 bytes for one, recurses for each action that is
	// open, and searches all variables for each that is used.
	maxTemplateSize = 1 << 20
	maxHelpersSize  = 2 << 20
	maxActions      = 20_000
	maxVariables    = 2_000
	maxSubchartRank = 4
)

var errTooComplex = errors.New("it takes too many steps to follow")

type budget struct {
	left, depth int
}

// spend reports whether the work may go on. Once it may not, it never may again.
func (b *budget) spend(cost int) bool {
	b.left -= cost
	return b.left >= 0
}

// enter reports whether a recursion may go deeper, which leave then ends.
func (b *budget) enter() bool {
	if b.depth >= maxDepth {
		b.left = min(b.left, -1)
	}
	if !b.spend(stepCost) {
		return false
	}
	b.depth++
	return true
}

func (b *budget) leave() { b.depth-- }
