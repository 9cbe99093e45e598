package model

import (
	"math"
	"strconv"
)

// Money is billionths of a US dollar. In JSON it is a number of dollars.
type Money int64

// Dollars converts to Money. What is not a plausible price counts as none.
func Dollars(d float64) Money {
	if !(d > 0 && d < 1e6) {
		return 0
	}
	return Money(math.Round(d * 1e9))
}

// Plus adds a cost. It stops at the largest amount, so that one sender's claims cannot turn a total negative.
func (m Money) Plus(cost Money) Money {
	if cost > 0 && m > math.MaxInt64-cost {
		return math.MaxInt64
	}
	return m + cost
}

// Dollars is m as a number of dollars.
func (m Money) Dollars() float64 { return float64(m) / 1e9 }

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, m.Dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Money) UnmarshalJSON(text []byte) error {
	d, err := strconv.ParseFloat(string(text), 64)
	*m = Money(math.Round(d * 1e9))
	return err
}
