package model

import (
	"math"
	"testing"
)

func TestASumOfClaimsDoesNotOverflow(t *testing.T) {
	var total Sum
	for range 10_000 {
		total.Add(&Sum{Cost: Dollars(999_000), Claimed: Dollars(1)})
	}
	if total.Cost != math.MaxInt64 || total.Claimed != Dollars(10_000) {
		t.Errorf("the cost is %d, and the claim %d", total.Cost, total.Claimed)
	}
}
