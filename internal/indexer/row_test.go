package indexer

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/model"
)

// fill gives every field a value of its own, and every list two items.
func fill(v reflect.Value, count *int64) {
	*count++
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, count)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), count)
		fill(v.Index(1), count)
	case reflect.String:
		v.SetString(fmt.Sprint("é \xff ", *count%50)) // Some recur.
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint8:
		v.SetUint(uint64(*count%200 + 1))
	default:
		v.SetInt(*count * -7_000_000_003)
	}
}

func fullRow() (*model.Summary, []byte) {
	summary := new(model.Summary)
	fill(reflect.ValueOf(summary).Elem(), new(int64))
	row := sums{whole: summary}.row()
	return summary, row.encode()
}

func TestEveryFieldOfASummaryIsStored(t *testing.T) {
	want, data := fullRow()
	row, err := ParseRow(data)
	must(t, err)
	got, err := row.Whole(Everything)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-stored +read):\n%s", diff)
	}
}

func TestAnyDamageToARowIsNoticed(t *testing.T) {
	_, data := fullRow()
	for i := range data {
		data[i] ^= 4
		_, changed := ParseRow(data)
		data[i] ^= 4
		_, short := ParseRow(data[:i])
		if !errors.Is(changed, ErrDamagedRow) || !errors.Is(short, ErrDamagedRow) {
			t.Fatalf("at byte %d, a change gives %v and an end gives %v", i, changed, short)
		}
	}
}

func FuzzSummary(f *testing.F) {
	summary, _ := fullRow()
	encoded := encodeSummary(summary)
	f.Add(encoded.totals, encoded.details)
	f.Fuzz(func(t *testing.T, totals, details []byte) {
		first, err := encodedSummary{totals: totals, details: details}.decode(Everything)
		if err != nil {
			return
		}
		second, err := encodeSummary(first).decode(Everything)
		if diff := cmp.Diff(first, second); err != nil || diff != "" {
			t.Errorf("it does not come back the same: %v\n%s", err, diff)
		}
	})
}
